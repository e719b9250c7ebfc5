// Loaded into pi by iwf. pi has no permission prompts of its own, so this one puts each call
// that could change something to iwf, as a dialog that iwf's codec recognises by its title.
const READERS = new Set(["read", "grep", "find", "ls"]);

export default function (pi) {
  const { asks, instructed, servers = {} } = JSON.parse(process.env.IWF_PI ?? "{}");
  delete process.env.IWF_PI; // a pi that this one starts has nobody to ask

  for (const [name, server] of Object.entries(servers)) {
    pi.registerMcpServer?.(name, { ...server, exposure: "direct" });
  }

  let instructions;
  pi.on("before_agent_start", async (event, ctx) => {
    if (!instructed) return;
    instructions ??= await ctx.ui.input("iwf:instructions");
    return { systemPrompt: `${event.systemPrompt}\n\n${instructions}` };
  });

  pi.on("tool_call", async ({ toolName: name, input }, ctx) => {
    if (!asks || READERS.has(name)) return;
    if (pi.getAllTools().find((tool) => tool.name === name)?.annotations?.readOnlyHint) return;
    const call = JSON.stringify({ name, input });
    const answer = await ctx.ui.input("iwf:permission", call, { signal: ctx.signal });
    if (answer !== "allow") return { block: true, reason: answer ?? "Nobody allowed this." };
  });
}
