import { graphCss } from "../board/graph.jsx";
import { Segments } from "../kit/form.jsx";
import { usePhone, useRemembered } from "../kit/hooks.js";
import { useLink, usePushed } from "../kit/mount.jsx";
import { Button, ConfirmButton, Empty, Loading, money, Problem } from "../kit/parts.jsx";
import { useRoute } from "../kit/route.js";
import { moment } from "../kit/time.js";
import { RunList } from "./list.jsx";
import { partsCss, Status } from "./parts.jsx";
import { lasted, Pipeline, Roadmap, Timeline } from "./pictures.jsx";
import { StepPanel } from "./step.jsx";
import runsCss from "./view.css";

export const css = graphCss + partsCss + runsCss;

const PICTURES = { Graph: Pipeline, Roadmap, Timeline };
const RESULTS = { merged: "See the merged changes", discarded: "See the discarded changes" };

/** Keyed, so that a button under the pointer never turns into another as the run moves on. */
function Actions({ run, go }) {
  const link = useLink();
  const can = (verb) => run.verbs.includes(verb);
  const act = (verb) => link.attempt(`run.${verb}`, { id: run.id });
  const again = async () => {
    const next = await act("again");
    if (next) go({ run: next.id, step: null });
  };
  const remove = () =>
    link
      .attempt("run.delete", { id: run.id })
      .then((done) => done === null && go({ run: null, step: null }));
  return (
    <>
      {can("delete") && (
        <ConfirmButton
          key="delete"
          question="Delete this run?"
          detail="Its steps' outputs and logs go with it. Its commits stay in git."
          onConfirm={remove}
        >
          Delete
        </ConfirmButton>
      )}
      {can("cancel") ? (
        <ConfirmButton
          question="Cancel this run?"
          detail="Its agents stop. What they did is kept, and you can retry later."
          onConfirm={() => act("cancel")}
        >
          Cancel run
        </ConfirmButton>
      ) : (
        <Button key="again" onClick={again}>
          Run again
        </Button>
      )}
      {can("gather") && (
        <Button key="gather" onClick={() => act("gather")}>
          Review what it did
        </Button>
      )}
      {can("retry") && (
        <Button key="retry" kind="primary" onClick={() => act("retry")}>
          Retry
        </Button>
      )}
      {run.task_id && (
        <Button
          key="result"
          kind={can("merge") ? "primary" : ""}
          onClick={() => go({ task: run.task_id, view: "diff", step: null })}
        >
          {RESULTS[run.task_state] ?? "Review the changes"}
        </Button>
      )}
    </>
  );
}

function RunPage({ run, places, route, go }) {
  const phone = usePhone();
  const first = phone ? "Roadmap" : "Graph";
  const [picture, setPicture] = useRemembered("run.picture", first, (name) => name in PICTURES);
  const Picture = PICTURES[picture];
  const step = run.steps.find(({ id }) => id === route.step);
  const needing = run.steps.find(({ state }) => state === "waiting" || state === "conflict");
  const facts = [
    `${run.workspace}, on ${run.base}`,
    moment(run.created_at),
    run.ended_at
      ? lasted(run.ended_at - run.created_at)
      : `${run.steps_ended} of ${run.steps_total} steps`,
    run.cost_usd && money(run.cost_usd),
    ...Object.entries(run.inputs).map(([key, value]) => `${key}: ${value}`),
  ].filter(Boolean);
  return (
    <div class="screen">
      <header>
        <div class="row wrap">
          <div class="row heading">
            <Button
              kind="quiet"
              icon="back"
              label="All runs"
              onClick={() => go({ run: null, step: null })}
            />
            <h1 class="clip">{run.name}</h1>
            <Status state={run.state} />
          </div>
          {needing && needing !== step && (
            <Button kind="primary" onClick={() => go({ step: needing.id })}>
              <span class="clip">Open “{needing.name}”</span>
            </Button>
          )}
          <Actions run={run} go={go} />
        </div>
        <div class="row wrap">
          <p class="clip heading muted small" title={facts.join("\n")}>
            {facts.join(" · ")}
          </p>
          <Segments
            label="View"
            options={Object.keys(PICTURES)}
            value={picture}
            onChange={setPicture}
          />
        </div>
        {run.error && !step && <Problem error={{ cause: run.error }} />}
        {run.warnings.length > 0 && !step && (
          <details>
            <summary>Warnings ({run.warnings.length})</summary>
            <pre class="block">{run.warnings.join("\n")}</pre>
          </details>
        )}
      </header>
      <div class="split">
        <div class="main">
          <Picture run={run} places={places} chosen={step?.id} onOpen={(id) => go({ step: id })} />
        </div>
        {step && <StepPanel key={step.id} run={run} step={step} go={go} />}
      </div>
    </div>
  );
}

export default function Runs() {
  const [route, go] = useRoute();
  const { run, places, failed } = usePushed();
  if (!route.run) return <RunList go={go} />;
  if (failed) {
    return (
      <Empty title="This run cannot be shown" text={failed.cause}>
        <Button onClick={() => go({ run: null })}>All runs</Button>
      </Empty>
    );
  }
  const ready = run?.id === route.run && run.steps.every(({ id }) => places[id]);
  return ready ? <RunPage key={run.id} {...{ run, places, route, go }} /> : <Loading />;
}
