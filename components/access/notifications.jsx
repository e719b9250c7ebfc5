import { useState } from "preact/hooks";
import { useCall } from "../kit/form.jsx";
import { useLink } from "../kit/mount.jsx";
import { Button, Card, Problem } from "../kit/parts.jsx";
import { useQuery } from "../kit/query.js";
import { Part, Switch, thisDevice } from "./parts.jsx";

const WANTED = "iwf.notify";
const KINDS = {
  question: "Questions and permissions",
  problem: "Failures and conflicts",
  finished: "Finished work",
  proposal: "Tasks that agents propose",
};

function obstacle() {
  if (navigator.userAgent.includes("iwf-desktop")) return "The tray icon shows them.";
  if (!isSecureContext) return "They need HTTPS: turn on Tailscale Serve, or use a proxy.";
  if (!window.Notification || !navigator.serviceWorker) {
    return "This browser has none. On an iPhone, add iwf to the Home Screen and open it there.";
  }
  return (
    Notification.permission === "denied" && "They are blocked in this browser's site settings."
  );
}

async function unsubscribe() {
  const { pushManager } = await navigator.serviceWorker.ready;
  await (await pushManager?.getSubscription())?.unsubscribe();
  return pushManager;
}

export function Notifications() {
  const link = useLink();
  const { data: settings } = useQuery("notifications.show", {}, "notifications");
  const [call, refusal, setRefusal] = useCall();
  const [wanted, setWanted] = useState(() => localStorage.getItem(WANTED));
  const id = thisDevice();
  const push = settings?.subscribers.find(({ device }) => device === id);
  const blocked = obstacle();
  const on = !blocked && (push ? push.active : wanted && Notification.permission === "granted");

  const want = (value) => {
    localStorage.setItem(WANTED, value);
    setWanted(value);
  };
  const turnOn = async () => {
    // First of all: Safari asks only in direct answer to a tap.
    if ((await Notification.requestPermission()) !== "granted") return;
    want("yes");
    await call("push.unsubscribe", { id });
    const applicationServerKey = await link.call("push.key");
    // Afresh, since the old subscription may be dead, or made for another key.
    const manager = await unsubscribe();
    const made = await manager.subscribe({ userVisibleOnly: true, applicationServerKey });
    await call("push.subscribe", { id, endpoint: made.endpoint, ...made.toJSON().keys });
  };
  const turnOff = async () => {
    want("");
    await call("push.unsubscribe", { id });
    await unsubscribe();
  };
  const explain = ({ cause, message }) =>
    setRefusal({ cause: `Web Push is not available: ${cause ?? message}.`, remedy: "" });
  const test = async () => {
    if (push) return call("push.test", { id });
    const notice = {
      title: "iwf",
      body: "Notifications reach this device.",
      query: "screen=settings&section=notifications",
    };
    (await navigator.serviceWorker.ready).active.postMessage(notice);
  };

  const how = push ? "On, also while iwf is closed." : "On, for as long as iwf is open here.";
  const action = (
    <>
      {on && (
        <Button kind="quiet" onClick={test}>
          Test
        </Button>
      )}
      <Switch
        label="Notify this device"
        on={on}
        disabled={blocked || !id}
        onChange={(next) => (next ? turnOn() : turnOff()).catch(explain)}
      />
    </>
  );
  return (
    <Card
      kind="reach"
      title="Notifications"
      about="One for each event, and none for the task on your screen."
    >
      <div class="kinds">
        {Object.entries(KINDS).map(([kind, label]) => (
          <label key={kind} class="row">
            <input
              type="checkbox"
              checked={settings?.kinds.includes(kind)}
              onChange={({ target }) =>
                call("notifications.set", { [target.checked ? "on" : "off"]: [kind] })
              }
            />
            {label}
          </label>
        ))}
      </div>
      <Part title="Notify this device" text={blocked || (on ? how : "Off.")} action={action}>
        <Problem error={refusal ?? (push?.problem && { cause: push.problem })} />
      </Part>
    </Card>
  );
}
