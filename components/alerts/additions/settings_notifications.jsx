import { useState } from "preact/hooks";
import { Select } from "../../kit/form.jsx";
import { useLink } from "../../kit/mount.jsx";
import { Button, Card, Problem } from "../../kit/parts.jsx";
import { useQuery } from "../../kit/query.js";

const KINDS = {
  ntfy: ["ntfy", "https://ntfy.sh/your-topic"],
  slack: ["Slack", "The incoming webhook's URL"],
  discord: ["Discord", "The webhook's URL"],
  webhook: ["JSON webhook", "https://host/path"],
  desktop: ["Desktop"],
  apprise: ["Other", "An Apprise URL"],
};

function Channel({ channel: { name, host, problem } }) {
  const link = useLink();
  const [sent, setSent] = useState(false);
  const test = async () => setSent(!!(await link.call("alert.test", { name }).catch(() => null)));
  return (
    <section class="stack" aria-label={name}>
      <div class="row">
        <p class="grow clip">
          <strong>{name}</strong> <span class="muted">{host}</span>
        </p>
        {sent && (
          <span class="added" role="status">
            Sent
          </span>
        )}
        <Button kind="quiet" onClick={() => link.attempt("alert.remove", { name })}>
          Remove
        </Button>
        <Button onClick={test}>Test</Button>
      </div>
      <Problem error={problem && { cause: problem }} />
    </section>
  );
}

export default function Alerts() {
  const link = useLink();
  const { data: channels = [] } = useQuery("alert.list", {}, "alerts");
  const [kind, setKind] = useState("ntfy");
  const [url, setUrl] = useState("");
  const [label, hint] = KINDS[kind];
  const add = async (event) => {
    event.preventDefault();
    let name = label;
    for (let n = 2; channels.some((channel) => channel.name === name); n++) name = `${label} ${n}`;
    if (await link.attempt("alert.add", { name, kind, url })) setUrl("");
  };
  return (
    <Card title="Alerts" about="Each channel gets your notifications, with no browser open.">
      {channels.map((channel) => (
        <Channel key={channel.name} channel={channel} />
      ))}
      <form class="row wrap" onSubmit={add}>
        <Select
          kind="short"
          aria-label="Kind of channel"
          options={Object.entries(KINDS).map(([value, [text]]) => [value, text])}
          value={kind}
          onChange={({ target }) => setKind(target.value)}
        />
        {hint && (
          <input
            class="input grow"
            style="min-width: 200px"
            aria-label="Channel URL"
            placeholder={hint}
            value={url}
            onInput={(e) => setUrl(e.target.value)}
            required
          />
        )}
        <Button type="submit">Add channel</Button>
      </form>
    </Card>
  );
}
