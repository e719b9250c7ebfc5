import { useState } from "preact/hooks";
import { graphCss } from "../board/graph.jsx";
import { Button, lazy, PageHead, Problem, plural } from "../kit/parts.jsx";
import { useQuery } from "../kit/query.js";
import { useRoute } from "../kit/route.js";
import { moment } from "../kit/time.js";
import { partsCss } from "../runs/parts.jsx";
import { ImportDialog } from "./dialogs.jsx";
import workflowsCss from "./view.css";

export const css = graphCss + partsCss + workflowsCss;

const Editor = lazy(() => import("./editor.jsx"), "default");
const SECTIONS = { saved: "Yours", repository: "In your repositories", template: "Templates" };

function Tile({ entry, onOpen }) {
  const { schedule } = entry;
  const facts = [
    plural(entry.steps, "step"),
    entry.workspace,
    entry.has_hook && "webhook",
    schedule && `next ${moment(schedule.next_at)}`,
  ];
  const problem = entry.problem ?? schedule?.problem;
  return (
    <button type="button" class="card tile" onClick={onOpen}>
      <strong class="clip">{entry.name}</strong>
      <span class={problem ? "about is-error" : "about muted"}>{problem ?? entry.description}</span>
      <span class="clip muted small">{facts.filter(Boolean).join(" · ")}</span>
    </button>
  );
}

function Gallery({ go }) {
  const { data: entries, error } = useQuery("workflow.list", {}, "workflows");
  const [importing, setImporting] = useState(false);
  const open = ({ id }) => go({ workflow: id });
  return (
    <div class="page gallery">
      <PageHead title="Workflows" about="Write a pipeline of agents once, and run it on anything.">
        <Button onClick={() => setImporting(true)}>Import</Button>
        <Button kind="primary" icon="plus" onClick={() => go({ workflow: "+" })}>
          New workflow
        </Button>
      </PageHead>
      <div class="stack roomy">
        <Problem error={error} />
        {Object.entries(SECTIONS).map(([source, title]) => {
          const here = entries?.filter((entry) => entry.source === source) ?? [];
          return (
            here.length > 0 && (
              <section key={source} class="stack" aria-label={title}>
                <h2>{title}</h2>
                <div class="tiles">
                  {here.map((entry) => (
                    <Tile key={entry.id} entry={entry} onOpen={() => open(entry)} />
                  ))}
                </div>
              </section>
            )
          );
        })}
      </div>
      {importing && <ImportDialog onClose={() => setImporting(false)} onDone={open} />}
    </div>
  );
}

export default function Workflows() {
  const [route, go] = useRoute();
  return route.workflow ? <Editor id={route.workflow} go={go} /> : <Gallery go={go} />;
}
