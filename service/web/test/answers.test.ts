import assert from "node:assert/strict";
import { test, type TestContext } from "node:test";
import { Answers, DEBOUNCE_MS, type Requests } from "../src/api/answers.ts";
import { Client } from "../src/api/client.ts";

/** Answers over a network whose replies the test sends, in any order. */
function start(context: TestContext, first: Requests) {
  const sent: { url: URL; reply: (response: Response) => void }[] = [];
  context.mock.timers.enable({ apis: ["setTimeout", "Date"] });
  context.mock.method(
    globalThis,
    "fetch",
    (url: string) => new Promise((reply) => sent.push({ url: new URL(url), reply })),
  );
  const answers = new Answers(new Client(new URL("http://127.0.0.1/")), () => undefined);
  const reply = async (n: number, body: object, init?: ResponseInit) => {
    sent[n]?.reply(Object.assign(new Response(null, init), { json: () => Promise.resolve(body) }));
    await new Promise(setImmediate);
  };
  const change = (requests: Requests) => {
    answers.want(requests);
    context.mock.timers.tick(DEBOUNCE_MS);
  };
  answers.want(first);
  return { answers, sent, reply, change };
}

const priced = (cost: string, version = "v1", at = "2026-12-31") => ({ cost, prices: { version, at } });
const table = (version: string, age_days = 0) => ({ version, as_of: "2026-12-31", age_days });

test("an answer stops being current at once, and a late one never is", async (context) => {
  const { answers, reply, change } = start(context, { estimate: { model: "a" } });
  await reply(0, priced("1"));
  change({ estimate: { model: "b" } });
  assert.equal(answers.shown("estimate").isCurrent, false);
  change({ estimate: { model: "c" } });
  await reply(2, priced("3"));
  await reply(1, priced("2"));
  assert.deepEqual([answers.shown("estimate").answer?.cost, answers.isWaiting], ["3", false]);
});

test("a change of all four sections puts off the status line", (context) => {
  const all = (model: string) => ({ estimate: { model }, comparison: { model }, advice: { model }, status: { model } });
  const { answers, sent, change } = start(context, all("a"));
  change(all("b"));
  assert.equal(sent.length, 4 + 3);
  answers.askForStatus();
  assert.equal(sent.length, 4 + 4);
});

for (const [name, old] of Object.entries({ version: priced("1", "v0", "2027-01-01"), day: priced("1") }))
  test(`an answer of an earlier ${name} is withheld, and asked for again`, async (context) => {
    const { answers, sent, reply } = start(context, { estimate: {}, advice: {} });
    await reply(0, priced("2", "v1", "2027-01-01"));
    await reply(1, old);
    assert.deepEqual([answers.shown("estimate").isCurrent, answers.shown("advice").isCurrent], [false, false]);
    await reply(2, table("v1"));
    assert.equal(sent[3]?.url.searchParams.get("scenario"), '{"price_table":"v1","at":"2027-01-01"}');
    await reply(3, priced("2", "v1", "2027-01-01"));
    assert.deepEqual([answers.shown("advice").isCurrent, answers.isWaiting, sent.length], [true, false, 4]);
  });

for (const [name, now, pin] of [
  ["a publish", table("v2"), '{"price_table":"v2","at":"2026-12-31"}'],
  ["midnight", table("v1", 1), '{"price_table":"v1","at":"2027-01-01"}'],
] as const)
  test(`an open page follows ${name}, and no cache brings the old prices back`, async (context) => {
    const { answers, sent, reply, change } = start(context, { estimate: {} });
    await reply(0, priced("1"));
    void answers.refresh();
    await reply(1, now);
    assert.deepEqual([answers.shown("estimate").isCurrent, sent[2]?.url.searchParams.get("scenario")], [false, pin]);
    change({ estimate: { model: "a" } });
    await reply(3, priced("1"));
    assert.equal(answers.shown("estimate").isCurrent, false);
  });

test("figures outlive one failed check of the prices, and not five minutes of them", async (context) => {
  const { answers, reply } = start(context, { estimate: {} });
  await reply(0, priced("1"));
  for (const [n, minutes, isCurrent] of [
    [1, 1, true],
    [2, 4, false],
  ] as const) {
    context.mock.timers.tick(minutes * 60_000);
    void answers.refresh();
    await reply(n, {}, { status: 503 });
    assert.equal(answers.shown("estimate").isCurrent, isCurrent);
  }
});

test("nothing is sent until Retry-After has passed", async (context) => {
  const { answers, sent, reply, change } = start(context, { estimate: { model: "a" } });
  await reply(0, {}, { status: 429, headers: { "retry-after": "5" } });
  change({ estimate: { model: "b" } });
  assert.deepEqual([sent.length, answers.outage?.code], [1, "throttled"]);
  context.mock.timers.tick(5000);
  assert.deepEqual([sent.length, answers.outage], [2, undefined]);
});
