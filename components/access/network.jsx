import { useEffect, useState } from "preact/hooks";
import { Select, useCall } from "../kit/form.jsx";
import { Button, Card, Field, Problem } from "../kit/parts.jsx";
import { Part, Switch } from "./parts.jsx";

export function Network({ network: read }) {
  // A reply is newer than what was read, until that is read again.
  const [replied, setReplied] = useState();
  useEffect(() => setReplied(), [read]);
  const network = replied ?? read;
  const reach = network?.urls.length
    ? "Other devices reach iwf at"
    : "Only this computer can reach iwf.";
  return (
    <Card kind="reach" title="Network access" about={network ? reach : "Looking at the network…"}>
      {network?.urls.length > 0 && (
        <div class="addresses">
          {network.urls.map((url) => (
            <code key={url}>{url}</code>
          ))}
        </div>
      )}
      {network &&
        [Serve, Listening, OwnProxy].map((Way, n) => (
          <Way key={n} network={network} onReply={(reply) => reply && setReplied(reply)} />
        ))}
    </Card>
  );
}

function Serve({ network: { tailnet }, onReply }) {
  const [call, refusal] = useCall();
  const offer = `HTTPS at ${tailnet.name}, for your own devices only. The best way for a phone.`;
  const action = tailnet.problem ? (
    <Button onClick={() => call("network.show").then(onReply)}>Look again</Button>
  ) : (
    <Switch
      label="Tailscale Serve"
      on={tailnet.url}
      onChange={(on) => call(on ? "tailscale.on" : "tailscale.off").then(onReply)}
    />
  );
  return (
    <Part title="Tailscale Serve" text={tailnet.problem ?? offer} action={action}>
      <Problem error={refusal} />
    </Part>
  );
}

function Listening({ network, onReply }) {
  const { enabled, fixed, interfaces, problem } = network;
  const [call, refusal] = useCall();
  // While it is off, a choice waits here for the switch.
  const [chosen, setChosen] = useState({});
  const address = chosen.address ?? network.address ?? interfaces[0]?.address ?? null;
  const port = chosen.port ?? network.port;
  const send = async (fields) => {
    const reply = await call("network.set", fields);
    onReply(reply);
    if (reply || enabled) setChosen({});
  };
  const choose = (fields) => {
    setChosen({ ...chosen, ...fields });
    if (enabled) send(fields);
  };
  const flip = (on) => send(on ? { enabled: true, ...chosen, address } : { enabled: false });
  const known = interfaces.find((found) => found.address === address);
  const text = known?.tailscale
    ? "Plain HTTP inside your tailnet. Installing the app and Web Push need HTTPS."
    : "Plain HTTP: others on that network can read it, and so take over a sign-in.";
  return (
    <Part
      title="Listen on an interface"
      text={text}
      action={
        <Switch
          label="Listen on an interface"
          on={enabled}
          disabled={fixed.enabled}
          onChange={flip}
        />
      }
    >
      <div class="place">
        <Field label="Interface">
          <Select
            options={[
              ...(address && !known ? [address] : []),
              ...interfaces.map((found) => [found.address, `${found.name} · ${found.address}`]),
            ]}
            value={address}
            disabled={fixed.address}
            onChange={({ target }) => choose({ address: target.value })}
          />
        </Field>
        <Field label="Port">
          <Entry
            type="number"
            min="1024"
            max="65535"
            value={port}
            disabled={fixed.port}
            onEnter={(text) => choose({ port: Math.round(+text) })}
          />
        </Field>
      </div>
      {fixed.port && <p class="muted">{fixed.port} That wins over this setting.</p>}
      <Problem error={refusal ?? (problem && { cause: problem, remedy: "iwf keeps trying." })} />
    </Part>
  );
}

function OwnProxy({ network, onReply }) {
  const [call, refusal] = useCall();
  const fixed = network.fixed.public_url;
  return (
    <Part
      title="Your own HTTPS proxy"
      text={fixed ?? "iwf then answers to that name, and uses it in links."}
    >
      <Entry
        type="url"
        aria-label="The proxy's address"
        placeholder="https://example.org/iwf"
        value={network.public_url ?? ""}
        disabled={fixed}
        onEnter={(public_url) => call("network.set", { public_url }).then(onReply)}
      />
      <Problem error={refusal} />
    </Part>
  );
}

/** An input that keeps what is being typed through a redraw, and reports it when it is done. */
function Entry({ value, onEnter, ...rest }) {
  const [typed, setTyped] = useState();
  const enter = async ({ target }) => {
    await onEnter(target.value);
    setTyped();
  };
  return (
    <input
      class="input"
      value={typed ?? value}
      onInput={({ target }) => setTyped(target.value)}
      onChange={enter}
      {...rest}
    />
  );
}
