import { useEffect, useState } from "preact/hooks";
import { Select, useCall } from "../kit/form.jsx";
import { Button, Card, ConfirmButton, Dialog, Field, Problem } from "../kit/parts.jsx";
import { useQuery } from "../kit/query.js";
import { ago } from "../kit/time.js";
import { Part, thisDevice } from "./parts.jsx";

const LOCAL = ["localhost", "127.0.0.1", "[::1]"];

export function Devices({ urls }) {
  const { data } = useQuery("device.list", {}, "access");
  const devices = data ?? [];
  const [call, refusal] = useCall();
  const [knownBefore, setKnownBefore] = useState();
  const pair = (
    <Button
      kind="primary"
      disabled={!data}
      onClick={() => setKnownBefore(devices.map(({ id }) => id))}
    >
      Pair a device
    </Button>
  );
  const renew = (
    <ConfirmButton
      kind=""
      question="Replace the token?"
      detail="Every device is signed out, this one too, and scripts need the new token. Agents go on. To sign in again, run iwf on the computer."
      onConfirm={() => call("token.renew")}
    >
      New token
    </ConfirmButton>
  );
  return (
    <Card kind="reach" title="Devices" about="Each of these can run commands as you." action={pair}>
      <ul class="devices">
        {devices.map((device) => (
          <Device key={device.id} device={device} call={call} />
        ))}
      </ul>
      <Problem error={refusal} />
      <Part
        title="Token"
        text={
          <>
            For scripts and the sign-in page; <code>iwf status</code> shows it.
          </>
        }
        action={renew}
      />
      {knownBefore && (
        <Pairing
          urls={urls}
          paired={devices.find(({ id }) => !knownBefore.includes(id))}
          onClose={() => setKnownBefore()}
        />
      )}
    </Card>
  );
}

function Device({ device: { id, name, used_at, paired_at }, call }) {
  const mine = id === thisDevice();
  return (
    <li class="row">
      <div class="grow">
        <input
          key={name}
          class="name clip"
          aria-label={`Name of ${name}`}
          defaultValue={name}
          maxLength={100}
          onChange={({ target }) => call("device.rename", { id, name: target.value || name })}
        />
        <p class="muted">
          {mine ? "This device" : `Last used ${ago(used_at)}`} · paired {ago(paired_at)}
        </p>
      </div>
      <ConfirmButton
        question={`Sign ${name} out?`}
        detail="Its pages and terminals close at once, and it gets no more notifications."
        onConfirm={() => call("device.revoke", { id })}
      >
        {mine ? "Sign out" : "Revoke"}
      </ConfirmButton>
    </li>
  );
}

function Pairing({ urls, paired, onClose }) {
  const here = LOCAL.includes(location.hostname)
    ? []
    : [new URL(".", location.href).href.slice(0, -1)];
  const choices = [...new Set([...here, ...urls])];
  const [chosen, setUrl] = useState();
  const url = chosen ?? choices[0] ?? null;
  const [call, refusal] = useCall();
  const [pairing, setPairing] = useState();
  const renew = () => call("device.pair", { url }).then(setPairing);
  useEffect(() => void renew(), [url]);
  useEffect(() => {
    const timer = pairing && setTimeout(setPairing, pairing.seconds * 1000, null);
    return () => clearTimeout(timer);
  }, [pairing]);
  return (
    <Dialog small title={paired ? "Paired" : "Pair a device"} onClose={onClose}>
      {paired ? <p role="status">{paired.name} is signed in.</p> : pairing && <Code {...pairing} />}
      {!paired && pairing === null && <p class="muted">The code has expired.</p>}
      {!paired && choices.length > 1 && (
        <Field label="Address">
          <Select options={choices} value={url} onChange={({ target }) => setUrl(target.value)} />
        </Field>
      )}
      <Problem error={refusal} />
      <div class="actions">
        {!paired && <Button onClick={renew}>New code</Button>}
        <Button kind="primary" onClick={onClose}>
          Done
        </Button>
      </div>
    </Dialog>
  );
}

const Code = ({ qr, link, code, seconds, local }) => (
  <>
    {local && (
      <p class="callout" data-state="waiting">
        Only this computer can open this link. For a phone, turn on network access first.
      </p>
    )}
    <img class="qr" src={qr} alt="QR code of the pairing link" />
    <p class="code">{code}</p>
    <p class="muted centred">
      Scan it, or type the code into the sign-in page. It works once, within {seconds / 60} minutes.
    </p>
    <input
      class="input"
      aria-label="Pairing link"
      readOnly
      value={link}
      onFocus={({ target }) => target.select()}
    />
  </>
);
