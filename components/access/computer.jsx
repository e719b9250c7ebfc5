import { useCall } from "../kit/form.jsx";
import { Button, Card, Problem } from "../kit/parts.jsx";
import { useQuery } from "../kit/query.js";
import { ago } from "../kit/time.js";
import { Part, Switch } from "./parts.jsx";

export function Computer() {
  const { data: awake } = useQuery("awake.show", {}, "awake");
  const { data: update } = useQuery("update.show", {}, "update");
  const [call, refusal] = useCall();
  const problem = awake?.problem ?? update?.problem;
  const keepAwake = (
    <Switch
      label="Keep it awake while agents work"
      on={awake?.enabled}
      onChange={(enabled) => call("awake.set", { enabled })}
    />
  );
  return (
    <Card
      kind="reach"
      title="The computer"
      about={
        <>
          To have iwf there after a reboot, run <code>iwf service install</code>
        </>
      }
    >
      <Part
        title="Keep it awake while agents work"
        text={
          awake?.holding
            ? "It is being kept awake now."
            : "Also while one waits for your answer. The screen may still sleep."
        }
        action={keepAwake}
      />
      {update && (
        <Part
          title={`iwf ${update.version}`}
          text={updateText(update)}
          action={
            update.configured && (
              <Button onClick={() => call("update.check")}>Check for updates</Button>
            )
          }
        />
      )}
      <Problem error={refusal ?? (problem && { cause: problem })} />
    </Card>
  );
}

function updateText({ configured, newer, checked_at }) {
  if (!configured) return "Updates are not checked for, as IWF_RELEASES_URL is not set.";
  if (newer)
    return (
      <>
        Version {newer} is out. Get it with <code>iwf update install</code>
      </>
    );
  return checked_at ? `Up to date, as of ${ago(checked_at)}.` : "Not checked for updates yet.";
}
