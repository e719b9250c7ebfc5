import { duration } from "../kit/hooks.js";
import { useLink } from "../kit/mount.jsx";
import { Button, ConfirmButton, money, plural, Tag } from "../kit/parts.jsx";
import { moment } from "../kit/time.js";
import { Ops } from "./ops.jsx";
import { labelOf, Need, Resume, Section, SpecState, Track } from "./parts.jsx";
import { Turn } from "./turn.jsx";

export function SpecPage({ spec, ops, go }) {
  const link = useLink();
  const { workspace, turns } = spec;
  const facts = [
    `${workspace}, onto ${spec.base}`,
    moment(spec.created_at),
    spec.ended_at && duration(spec.ended_at - spec.created_at),
    plural(spec.handoffs, "handoff"),
    spec.rejections > 0 && plural(spec.rejections, "rejection"),
    spec.cost_usd > 0 && money(spec.cost_usd),
  ];
  const notes = [...spec.warnings, !spec.needs && spec.reason].filter(Boolean);
  return (
    <div class="page">
      <div class="stack sections">
        <header class="stack">
          <div class="row">
            <Button
              kind="quiet back"
              icon="back"
              onClick={() => go({ spec: null, team: workspace })}
            >
              All specs
            </Button>
            <span class="grow" />
            {spec.role && (
              <ConfirmButton
                question={`Cancel ${labelOf(spec)}?`}
                detail="Its agent is stopped. The work is kept, and you can resume it."
                onConfirm={() => link.attempt("spec.cancel", { spec: spec.key })}
              >
                Cancel the spec
              </ConfirmButton>
            )}
            {spec.state === "cancelled" && <Resume spec={spec} />}
            {spec.state === "merged" && (
              <Button onClick={() => link.navigate({ task: spec.result, view: "diff" })}>
                What was merged
              </Button>
            )}
          </div>
          <div>
            <div class="row">
              <h1 class="grow words">
                {labelOf(spec)} <span class="title">{spec.title}</span>
              </h1>
              <SpecState spec={spec} />
            </div>
            <p class="muted">
              {facts
                .filter(Boolean)
                .map((fact) => fact.replace(/(?<=\d) /, "\u00a0"))
                .join(" · ")}
            </p>
          </div>
          <Track spec={spec} />
          <Need spec={spec} ops={ops} />
          {notes.map((text) => (
            <div class="callout" data-state="todo" key={text}>
              {text}
            </div>
          ))}
        </header>
        {spec.health.length > 0 && (
          <Section title="Health after the deploy">
            <div class="card rows">
              {spec.health.map(({ url, problem }) => (
                <div class="row wrap" key={url}>
                  <span class="clip grow">{url}</span>
                  <Tag tone={problem ? "red" : "green"}>{problem ?? "answered 200"}</Tag>
                </div>
              ))}
            </div>
          </Section>
        )}
        {ops.length > 0 && <Ops ops={ops} workspace={workspace} spec={spec.id} />}
        <Section title="Turns">
          <ol class="turns">
            {turns.map((turn) => (
              <Turn key={turn.task} turn={turn} />
            ))}
          </ol>
        </Section>
      </div>
    </div>
  );
}
