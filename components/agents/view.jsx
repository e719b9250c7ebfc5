import { useState } from "preact/hooks";
import { useLink, usePushed } from "../kit/mount.jsx";
import { Button, ConfirmButton, PageHead, Pending } from "../kit/parts.jsx";
import { AgentEditor } from "./editor.jsx";
import { InstructionsEditor } from "./instructions.jsx";

export { default as css } from "./view.css";

const Section = ({ title, about, action, onAdd, none, children }) => (
  <section class="stack" aria-label={title}>
    <div class="row">
      <div class="grow">
        <h2>{title}</h2>
        <p class="muted">{about}</p>
      </div>
      <Button icon="plus" onClick={onAdd}>
        {action}
      </Button>
    </div>
    <div class="card rows">{children.length ? children : <p class="muted">{none}</p>}</div>
  </section>
);

const Entry = ({ name, facts, onEdit, onRemove, warning }) => (
  // biome-ignore lint/a11y/useSemanticElements: a row of a list, not part of a form
  <div class="row" role="group" aria-label={name}>
    <div class="grow">
      <h3 class="clip">{name}</h3>
      {facts && <p class="muted clip">{facts}</p>}
    </div>
    <ConfirmButton question={`Remove ${name}?`} detail={warning} onConfirm={onRemove}>
      Remove
    </ConfirmButton>
    <Button onClick={onEdit}>Edit</Button>
  </div>
);

function factsOf(agent, runtimes) {
  const runtime = runtimes.find(({ name }) => name === agent.runtime);
  const facts = [
    runtime?.label,
    agent.model,
    agent.effort,
    agent.runner && `on ${agent.runner}`,
    agent.sandbox && "sandboxed",
    agent.concurrency && `${agent.concurrency} at a time`,
    agent.role?.split("\n")[0],
  ];
  return facts.filter(Boolean).join(" · ");
}

export default function Agents() {
  const link = useLink();
  const { page, failed } = usePushed();
  const [agent, setAgent] = useState();
  const [file, setFile] = useState();
  if (!page) return <Pending error={failed} />;
  const open = async (name) => {
    const text = await link.attempt("instructions.show", { name });
    if (text !== undefined) setFile({ name, text });
  };
  return (
    <div class="page">
      <PageHead title="Agents" />
      <div class="stack sections">
        <Section
          title="Saved agents"
          about="A CLI with its role, model, environment and limits, for any task to choose."
          action="New agent"
          onAdd={() => setAgent({})}
          none="None yet. Until there is one, a task chooses a bare runtime."
        >
          {page.agents.map((each) => (
            <Entry
              key={each.name}
              name={each.name}
              facts={factsOf(each, page.runtimes)}
              warning="Its settings are deleted. Finished tasks keep their transcripts."
              onEdit={() => setAgent(each)}
              onRemove={() => link.attempt("agent.remove", { name: each.name })}
            />
          ))}
        </Section>
        <Section
          title="AGENTS.md library"
          about="Instructions that a task can be given without their being committed."
          action="New file"
          onAdd={() => setFile({ name: "", text: "" })}
          none="None yet. Every agent still gets the project's own AGENTS.md."
        >
          {page.library.map((name) => (
            <Entry
              key={name}
              name={name}
              warning="The file is deleted. This cannot be undone."
              onEdit={() => open(name)}
              onRemove={() => link.attempt("instructions.remove", { name })}
            />
          ))}
        </Section>
      </div>
      {agent && <AgentEditor agent={agent} {...page} close={() => setAgent()} />}
      {file && <InstructionsEditor file={file} close={() => setFile()} />}
    </div>
  );
}
