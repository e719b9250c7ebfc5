// The editor's graph. Drawing an arrow or adding a card edits the text.
import { useContext, useEffect, useMemo, useState } from "preact/hooks";
import { Graph } from "../board/graph.jsx";
import { useLink } from "../kit/mount.jsx";
import { Button } from "../kit/parts.jsx";
import { Editing } from "./fields.jsx";
import { StepForm } from "./form.jsx";

function card({ step, fault }) {
  const marks = [
    step.when && "conditional",
    step.forEach && "for each",
    step.bestOf > 1 && `best of ${step.bestOf}`,
    step.loop && `↺ ${step.loop.to}`,
    (step.check || step.assertOutput) && "checked",
  ];
  return (
    <>
      <span class="clip meta">{step.type === "approval" ? "Your approval" : step.agent}</span>
      <strong class="clip">{step.name || step.id}</strong>
      <span class={`clip meta ${fault ? `is-${fault.severity}` : ""}`}>
        {fault?.message ?? step.prompt.slice(0, 100)}
      </span>
      <span class="clip meta">{marks.filter(Boolean).join(" · ")}</span>
    </>
  );
}

export function Canvas({ definition }) {
  const link = useLink();
  const { doc } = useContext(Editing);
  const { steps } = definition;
  const [chosen, choose] = useState();
  const [places, setPlaces] = useState({});
  const shape = JSON.stringify(Object.fromEntries(steps.map((s) => [s.id, s.dependsOn ?? []])));
  useEffect(() => {
    link.act("lay_out", JSON.parse(shape)).then(setPlaces);
  }, [link, shape]);
  const [nodes, edges] = useMemo(() => {
    const faults = doc.checked.faults.filter(({ path }) => path[0] === "steps");
    const all = steps.map((step, number) => {
      const fault = faults.find(({ path }) => path[1] === number);
      const state = fault?.severity === "error" ? "failed" : "todo";
      return { id: step.id, title: step.name, place: places[step.id], step, fault, state };
    });
    return [
      [...new Map(all.filter(({ place }) => place).map((node) => [node.id, node])).values()],
      steps.flatMap(({ id, dependsOn }) =>
        [...new Set(dependsOn)].map((from) => ({ from, to: id })),
      ),
    ];
  }, [steps, places, doc.checked]);
  const add = (after) =>
    doc.reshape("add-entry", { section: "steps", after }).then(() => choose(steps.length));
  const unlink = ({ from, to }) =>
    doc.reshape("arrow", { source: from, target: to, wanted: false });
  const step = steps[chosen];
  return (
    <div class="split">
      <div class="main">
        <Graph
          {...{ nodes, edges, card }}
          selected={step ? [step.id] : []}
          onOpen={(id) => choose(steps.findIndex((other) => other.id === id))}
          onLink={(from, to) => doc.reshape("arrow", { source: from, target: to })}
          onPort={add}
          onUnlink={unlink}
          arrowMenu={(edge) => (
            <Button kind="quiet danger" onClick={() => unlink(edge)}>
              Delete arrow
            </Button>
          )}
          tools={
            <Button kind="quiet" icon="plus" onClick={() => add(step?.id)}>
              Add step
            </Button>
          }
        />
      </div>
      {step && (
        <aside key={chosen} class="stack" aria-label="Step">
          <div class="row">
            <h2 class="clip grow">{step.name}</h2>
            <Button kind="quiet" icon="close" label="Close the step" onClick={() => choose()} />
          </div>
          <StepForm definition={definition} number={chosen} onRemoved={() => choose()} />
        </aside>
      )}
    </div>
  );
}
