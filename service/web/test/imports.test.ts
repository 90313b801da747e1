import assert from "node:assert/strict";
import { readFileSync } from "node:fs";
import { dirname, join } from "node:path";
import { test } from "node:test";

function follow(file: string, importers: string[], done: Set<string>): void {
  assert.ok(!importers.includes(file), [...importers, file].join(" → "));
  if (done.has(file)) return;
  for (const [, path = ""] of readFileSync(file, "utf8").matchAll(/from "(\.[^"]*(?<!\.d)\.ts)"/g))
    follow(join(dirname(file), path), [...importers, file], done);
  done.add(file);
}

test("no file imports itself through others, even for a type", () => {
  const done = new Set<string>();
  follow("src/element.ts", [], done);
  assert.ok(done.has("src/views/screen.ts"));
});
