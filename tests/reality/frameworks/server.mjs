// Edits to a zod server, one tool each: `node server.mjs before|after|calls`. It runs on zod 3 and on zod 4.
// A handler echoes its arguments as they were parsed, so that a value that was dropped in silence shows.
import { McpServer } from "@modelcontextprotocol/sdk/server/mcp.js";
import { StdioServerTransport } from "@modelcontextprotocol/sdk/server/stdio.js";
import { z } from "zod";

const side = process.argv[2];
const server = new McpServer({ name: "edits", version: "1" });
const calls = {};
const asText = (value) => [{ type: "text", text: JSON.stringify(value) }];

// Each side is the shape of the arguments. The calls work before the edit.
function edit(name, before, after, ...ordinary) {
  calls[name] = ordinary;
  const inputSchema = side === "before" ? before : after;
  server.registerTool(name, { inputSchema }, (parsed) => ({ content: asText(parsed) }));
}

function retype(name, before, after, ...values) {
  edit(name, { value: before }, { value: after }, ...values.map((value) => ({ value })));
}

// Each side is the shape of the result, and the result that the tool returns.
function editResult(name, before, after) {
  calls[name] = [{}];
  const [outputSchema, result] = side === "before" ? before : after;
  server.registerTool(name, { outputSchema }, () => ({ content: asText(result), structuredContent: result }));
}

const text = () => z.string();
const int = () => z.number().int();
const pet = (kind, fields) => z.object({ kind: z.literal(kind), ...fields });
const tagged = (...variants) => z.discriminatedUnion("kind", variants);
const cat = () => pet("cat", { lives: int() });
const dog = () => pet("dog", { breed: text() });
const fish = () => pet("fish", { fins: int() });
const note = () => z.object({ note: text().optional() });
function tree(name) {
  const node = z.object({ name, children: z.lazy(() => z.array(node)) });
  return node;
}
const CAT = { kind: "cat", lives: 9 };
const DOG = { kind: "dog", breed: "pug" };
const UUID = "919108f7-52d1-4320-9bac-f847db4148a8";

edit("field_removed", { text: text(), page: int().optional() }, { text: text() }, { text: "a", page: 2 });
edit("field_renamed", { user_id: text() }, { userId: text() }, { user_id: "a" });
edit("optional_field_renamed", { limit: int().optional() }, { max_limit: int().optional() }, { limit: 2 });
edit("required_field_added", { text: text() }, { text: text(), page: int() }, { text: "a" });
edit("optional_field_added", { text: text() }, { text: text(), page: int().optional() }, { text: "a" });
edit("defaulted_field_added", { text: text() }, { text: text(), page: int().default(1) }, { text: "a" });
edit("default_dropped", { page: int().default(1) }, { page: int() }, {}, { page: 2 });
edit("default_given", { page: int() }, { page: int().default(1) }, { page: 2 });
edit("null_refused", { text: text().nullish() }, { text: text().optional() }, {}, { text: null });
edit("null_allowed", { text: text().optional() }, { text: text().nullish() }, {}, { text: "a" });
edit("one_schema_shared", { from: cat(), to: cat() }, ((both) => ({ from: both, to: both }))(cat()), { from: CAT, to: CAT });
edit("anything_became_text", { data: z.any() }, { data: text().optional() }, { data: 1 }, { data: "a" });

retype("number_to_int", z.number(), int(), 2, 2.5);
retype("int_to_number", int(), z.number(), 2);
retype("text_to_int", text(), int(), "7");
retype("text_or_list", text(), z.union([text(), z.array(text())]), "a");
retype("items_narrowed", z.array(z.union([int(), text()])), z.array(int()), [1], ["a"]);
retype("list_to_pair", z.array(int()), z.tuple([int(), int()]), [1, 2], [1, 2, 3]);
retype("pair_to_list", z.tuple([int(), int()]), z.array(int()), [1, 2]);
retype("maximum_lowered", int().max(100), int().max(50), 1, 80);
retype("maximum_raised", int().max(50), int().max(100), 1, 50);
retype("bound_respelled", int().positive(), int().min(1), 1, 9);
retype("length_required", text(), text().min(1), "", "a");
retype("pattern_added", text(), text().regex(/^[a-z]+$/), "a", "A1");
retype("pattern_widened", text().regex(/^[a-z]+$/), text().regex(/^[a-z0-9]+$/), "a");
retype("prefix_required", text(), text().startsWith("id_"), "id_1", "1");
retype("choice_removed", z.enum(["a", "b", "c"]), z.enum(["a", "b"]), "a", "c");
retype("choice_added", z.enum(["a", "b"]), z.enum(["a", "b", "c"]), "a", "b");
retype("literals_to_enum", z.union([z.literal("a"), z.literal("b")]), z.enum(["a", "b"]), "a", "b");
retype("text_to_email", text(), text().email(), "ada@example.com", "ada");
retype("email_to_text", text().email(), text(), "ada@example.com");
retype("text_to_base64", text(), text().base64(), "aGk=", "a");
retype("base64_to_text", text().base64(), text(), "aGk=");
retype("url_to_text", text().url(), text(), "https://example.com/");
retype("date_to_text", text().date(), text(), "2026-01-02");
retype("duration_to_text", text().duration(), text(), "P1D");
retype("uuid_to_text", text().uuid(), text(), UUID);
retype("offset_allowed", text().datetime(), text().datetime({ offset: true }), "2026-01-02T03:04:05Z");
retype("offset_refused", text().datetime({ offset: true }), text().datetime(), "2026-01-02T03:04:05+02:00");
retype("step_coarser", int().multipleOf(5), int().multipleOf(10), 10, 15);
retype("zero_refused", z.number().nonnegative(), z.number().positive(), 0, 0.5);
retype("list_needs_an_item", z.array(int()), z.array(int()).nonempty(), [], [1]);
retype("number_coerced", z.number(), z.coerce.number(), 1);
retype("text_trimmed", text(), text().trim(), "a");
retype("text_transformed", text(), text().transform((value) => value.length), "a");
retype("literal_to_flag", z.literal(true), z.boolean(), true);
retype("choice_made_nullable", z.enum(["a", "b"]), z.enum(["a", "b"]).nullable(), "a");
retype("time_to_text", text().time(), text(), "03:04:05");
retype("suffix_dropped", text().endsWith(".md"), text(), "a.md");
retype("prefix_dropped", text().startsWith("id_"), text(), "id_1");
retype("infix_dropped", text().includes("@"), text(), "a@b");
retype("cuid_to_text", text().cuid2(), text(), "tz4a98xxat96iws9zmbrgj3a");
retype("nanoid_to_text", text().nanoid(), text(), "V1StGXR8_Z5jdHi6B-myT");
retype("rest_dropped", z.tuple([text()]).rest(int()), z.tuple([text()]), ["a"], ["a", 1]);
retype("keys_narrowed", z.record(text(), int()), z.record(text().regex(/^[a-z]+$/), int()), { a: 1 }, { A: 1 });

retype("tree_tightened", tree(text()), tree(text().min(1)), { name: "a", children: [{ name: "", children: [] }] });
retype("tree_relaxed", tree(text().min(1)), tree(text()), { name: "a", children: [{ name: "b", children: [] }] });
retype("object_made_partial", z.object({ a: int(), b: int() }), z.object({ a: int(), b: int() }).partial(), { a: 1, b: 2 });
retype("intersection_merged", z.object({ a: int() }).and(z.object({ b: int() })), z.object({ a: int(), b: int() }), { a: 1, b: 2 });
retype("object_split", z.object({ a: int(), b: int() }), z.object({ a: int() }).and(z.object({ b: int() })), { a: 1, b: 2 });
retype("object_joins_a_union", cat(), z.union([cat(), dog()]), CAT);
retype("lax_variant_put_first", z.union([cat(), dog()]), z.union([note(), cat(), dog()]), CAT, DOG);
retype("lax_variant_moved_first", z.union([cat(), note()]), z.union([note(), cat()]), CAT);
retype("lax_variant_was_first", z.union([note(), cat()]), z.union([note(), cat(), dog()]), { note: "a" });
retype("model_put_before_a_record", z.record(text(), z.any()), z.union([cat(), z.record(text(), z.any())]), { ...CAT, age: 3 });
retype("tightened_beside_an_empty_object", z.union([cat(), z.object({})]), z.union([pet("cat", { lives: int().max(7) }), z.object({})]), CAT);
retype("empty_object_strips", z.object({}).passthrough(), z.object({}), { a: 1 });
retype("lax_variant_put_last", z.union([cat(), dog()]), z.union([cat(), dog(), note()]), CAT, DOG);
retype("nested_field_removed", z.object({ a: int(), b: int().optional() }), z.object({ a: int() }), { a: 1, b: 2 });
retype("nested_field_added", z.object({ a: int() }), z.object({ a: int(), b: int().optional() }), { a: 1 });
retype("object_closed", z.object({ a: int() }), z.object({ a: int() }).strict(), { a: 1 });
retype("object_opened", z.object({ a: int() }), z.object({ a: int() }).passthrough(), { a: 1 });
retype("extras_dropped", z.object({ a: int() }).passthrough(), z.object({ a: int() }), { a: 1, more: 2 });
retype("catchall_dropped", note().catchall(text()), note(), { more: "b" });
retype("record_to_object", z.record(text(), text()), note(), { note: "a", more: "b" });
retype("object_to_record", note(), z.record(text(), text()), { note: "a" });
retype("variant_added", tagged(cat(), dog()), tagged(cat(), dog(), fish()), CAT, DOG);
retype("variant_removed", tagged(cat(), dog(), fish()), tagged(cat(), fish()), CAT, DOG);
retype("union_tagged", z.union([cat(), dog()]), tagged(cat(), dog()), CAT, DOG);
retype("variant_falls_to_a_lax_one", z.union([cat(), dog(), note()]), z.union([cat(), note()]), CAT, DOG);
retype("variant_tightened_beside_a_lax_one", z.union([cat(), note()]), z.union([pet("cat", { lives: int().max(7) }), note()]), CAT);
retype(
  "field_changes_variant",
  tagged(pet("cat", { age: int().optional() }), pet("dog", {})),
  tagged(pet("cat", {}), pet("dog", { age: int().optional() })),
  { kind: "cat", age: 3 },
);

editResult("result_field_removed", [{ a: int(), b: int() }, { a: 1, b: 2 }], [{ a: int() }, { a: 1 }]);
editResult("result_field_added", [{ a: int() }, { a: 1 }], [{ a: int(), b: int() }, { a: 1, b: 2 }]);
editResult("result_field_optional", [{ a: int() }, { a: 1 }], [{ a: int().optional() }, {}]);
editResult("result_field_nullable", [{ a: int() }, { a: 1 }], [{ a: int().nullable() }, { a: null }]);
editResult("result_choice_added", [{ a: z.enum(["x", "y"]) }, { a: "x" }], [{ a: z.enum(["x", "y", "z"]) }, { a: "z" }]);
editResult("result_narrowed", [{ a: text() }, { a: "ada@example.com" }], [{ a: text().email() }, { a: "ada@example.com" }]);

if (side === "calls") {
  console.log(JSON.stringify(calls));
} else {
  await server.connect(new StdioServerTransport());
}
