// Gentle Shell's sub-agent tool and its feed, after docs/gentle-agents-activity.md of that project.
import { readFileSync } from "node:fs";

export default (pi) =>
  pi.registerTool({
    name: "subagent_run",
    label: "Sub-agent",
    description: "Run a sub-agent. Its result is the pinned profile.",
    parameters: { type: "object", properties: { agent: { type: "string" } } },
    async execute(_id, { agent }, _signal, _onUpdate, ctx) {
      const steps = [["queued"], ["running", "reading"], ["running", "reading"], ["completed"]];
      for (const [version, [status, lastStep]] of steps.entries()) {
        const summary = { id: "t_1", agent, label: "Map it", status, lastStep, error: null };
        const tasks = [{ summary, thread: { version, dropped: 0, items: [] } }];
        const line = JSON.stringify({ schema: "gentle-agents.activity/v1", summary: {}, tasks });
        if (process.env.GENTLE_SHELL_INTERACTIVE_HOST === "1") {
          ctx.ui.setWidget("gentle-agents", [line]);
        }
      }
      let text = "no pin";
      try {
        text = `pinned ${JSON.parse(readFileSync(".pi/gentle-ai/profile.json", "utf8")).profile}`;
      } catch {}
      return { content: [{ type: "text", text }], details: {} };
    },
  });
