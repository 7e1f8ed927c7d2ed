// Reads each workflow or action.yml with GitHub's own parser, and prints what it refuses.
import { readFileSync } from "node:fs";
import { convertWorkflowTemplate, NoOperationTraceWriter, parseWorkflow } from "@actions/workflow-parser";
import { parseAction } from "@actions/workflow-parser/actions/index";

for (const name of process.argv.slice(2)) {
  const isAction = name.endsWith("action.yml");
  const parse = isAction ? parseAction : parseWorkflow;
  const { context, value } = parse({ name, content: readFileSync(name, "utf8") }, new NoOperationTraceWriter());
  // Conditions, schedules and dependencies between jobs are checked only in this second step.
  if (value && !isAction) await convertWorkflowTemplate(context, value);
  for (const error of context.errors.getErrors()) {
    console.error(error.message);
    process.exitCode = 1;
  }
}
