// Which option of the advice answers each situation, and which inputs make the calculator price that option.
import type { Advice, Cache, Option } from "../api/types.ts";
import { CONTEXT_KEYS, type Given } from "./fields.ts";
import type { Inputs } from "./inputs.ts";

/** An option that leaves more of the cost than this is not worth a card. */
const MOST_LEFT = 0.99;

export const SITUATIONS = {
  topic: ["restart"],
  side: ["status_small_model", "status_notes", "cache", "cache_lifetime"],
  tools: ["trim_tool_output"],
  prompt: ["cache", "cache_lifetime", "no_cache"],
  best: ["combination"],
} satisfies Record<string, Option["change"][]>;
export type Situation = keyof typeof SITUATIONS;

/** The largest saving for a situation, against what is paid now. */
export function savingFor(situation: Situation, advice: Advice, paid = advice.expected_cost): Option | undefined {
  const changes: string[] = SITUATIONS[situation];
  return advice.options.find(
    ({ change, expected_cost: cost }) => changes.includes(change) && Number(cost) < Number(paid) * MOST_LEFT,
  );
}

/** Whether the inputs already do what the situation's advice would. */
export function isInUse(situation: Situation, inputs: Inputs): boolean {
  return {
    topic: inputs.get("context") === "restart",
    side: inputs.get("status-source") === "notes",
    tools: inputs.get("trim") === "on",
    prompt: inputs.get("cache") !== "off",
    best: false,
  }[situation];
}

/** The status line from notes. Advice leaves that option out only where it costs just what the history does. */
export function fromNotes(
  status: Advice,
): Pick<Option, "expected_cost" | "saving_percent" | "costs_more" | "warnings"> {
  const same = { expected_cost: status.expected_cost, saving_percent: null, costs_more: false, warnings: [] };
  return status.options.find(({ change }) => change === "status_notes") ?? same;
}

export function changesFor({ combines, scenario: { session, status_line: line } }: Option, inputs: Inputs): Given {
  const changes: Given = {};
  for (const change of combines) {
    if (change.startsWith("status_")) {
      changes["status-source"] = "notes";
      if (typeof line?.notes_model === "string") changes["status-model"] = line.notes_model;
    } else if (change === "trim_tool_output") {
      changes.trim = "on";
      changes["max-tool-output-tokens"] = session?.max_tool_output_tokens ?? undefined;
    } else if (!session) {
      changes["status-source"] = "history"; // No cache helps notes.
      changes["status-cache"] = choiceOf(line?.cache);
    } else if (change.includes("cache")) {
      changes.cache = choiceOf(session.cache);
      // A hit rate left over from before caching was turned off is no part of what the option promises.
      if (inputs.get("cache") === "off") changes["hit-percent"] = undefined;
      if (line) changes["status-cache"] = choiceOf(line.cache);
    } else if (session.context) {
      const sizes: Record<string, unknown> = { every_steps: 1, ...session.context };
      changes.context = session.context.type;
      for (const key of CONTEXT_KEYS[changes.context]) changes[key] = Number(sizes[key.replaceAll("-", "_")]);
    }
  }
  return changes;
}

function choiceOf(cache: Cache | null | undefined): string {
  return cache ? String(cache.ttl_seconds ?? "on") : "off";
}
