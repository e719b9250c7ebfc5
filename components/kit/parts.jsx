// Small pieces that all views share.

import { useLayoutEffect, useRef, useState } from "preact/hooks";
import { Explained } from "./explained.jsx";
import { ICONS } from "./icons.js";
import { useLink } from "./mount.jsx";

export const Icon = ({ name, path = ICONS[name] }) => (
  <svg class="icon" viewBox="0 0 24 24" aria-hidden="true">
    <path d={path} />
  </svg>
);

const STATE_LABELS = { todo: "To do", waiting: "Needs you", awaiting_review: "In review" };
export const capitalised = (word) => word[0].toUpperCase() + word.slice(1).replaceAll("_", " ");

export const StateLabel = ({ state, children }) => (
  <span class="state" data-state={state}>
    {children ?? STATE_LABELS[state] ?? capitalised(state)}
  </span>
);

export const Tag = ({ tone = "muted", kind = "", children }) => (
  <span class={`tag ${kind}`} style={{ "--tone": `var(--${tone})` }}>
    {children}
  </span>
);

export const Counts = ({ added, removed }) => (
  <span class="numbers">
    <span class="added">+{added}</span> <span class="removed">−{removed}</span>
  </span>
);

export const money = (usd) => `$${usd.toFixed(usd > 0 && usd < 0.01 ? 4 : 2)}`;
export const plural = (count, noun) => `${count.toLocaleString()} ${noun}${count === 1 ? "" : "s"}`;

/** A button that stays disabled for as long as its click is being handled. */
export function Button({ kind = "", icon, label, onClick, disabled, children, ...rest }) {
  const [busy, setBusy] = useState(false);
  const click = async (event) => {
    const work = onClick?.(event);
    if (work instanceof Promise) {
      setBusy(true);
      await work.finally(() => setBusy(false));
    }
  };
  return (
    <button
      type="button"
      class={`button ${kind}`}
      aria-label={label}
      title={label}
      disabled={disabled || busy}
      onClick={click}
      {...rest}
    >
      {icon && <Icon name={icon} />}
      {children}
    </button>
  );
}

export const Field = ({ label, children }) => (
  // biome-ignore lint/a11y/noLabelWithoutControl: the control is the child
  <label class="field">
    <span>{label}</span>
    {children}
  </label>
);

/** The head of a screen that is a page. `children` are its controls. */
export const PageHead = ({ title, about, children }) => (
  <header class="page-head row wrap">
    <div class="grow">
      <h1>{title}</h1>
      {about && <p class="muted">{about}</p>}
    </div>
    {children && <div class="row wrap">{children}</div>}
  </header>
);

/** A titled part of a page. `action` stands beside its title. */
export const Card = ({ title, about, action, kind = "", children }) => (
  <section class={`card stack ${kind}`} aria-label={title}>
    <div class="row wrap">
      <div class="words">
        <h2>{title}</h2>
        {about && <p class="muted">{about}</p>}
      </div>
      {action}
    </div>
    {children}
  </section>
);

export const Empty = ({ title, text, children }) => (
  <div class="empty">
    <h2>{title}</h2>
    {text && <p>{text}</p>}
    {children}
  </div>
);

export const Loading = () => (
  <div class="empty" role="status" aria-label="Loading">
    <div class="spinner" />
  </div>
);

export const Pending = ({ error }) => (error ? <Failed error={error} /> : <Loading />);

export const Problem = ({ error }) =>
  error && (
    <div class="callout" role="alert">
      <Explained {...error} />
    </div>
  );

export const Failed = ({ error }) => (
  <div class="empty">
    <Problem error={error} />
  </div>
);

/** With `onSubmit`, what it holds is a form. */
export function Dialog({ title, aside, small, onSubmit, onClose, children, ...rest }) {
  const Body = onSubmit ? "form" : "div";
  const dialog = useRef();
  useLayoutEffect(() => {
    // Panel may attach a component's element only after its first render.
    let frame;
    const open = () => {
      if (dialog.current.isConnected) dialog.current.showModal();
      else frame = requestAnimationFrame(open);
    };
    open();
    return () => cancelAnimationFrame(frame);
  }, []);
  return (
    <dialog ref={dialog} class={small && "small"} aria-label={title} onClose={onClose}>
      <Body class="stack" onSubmit={onSubmit} {...rest}>
        <div class="row dialog-head">
          <h2 class="grow">{title}</h2>
          {aside}
        </div>
        {children}
      </Body>
    </dialog>
  );
}

/** A button that asks `question` before it acts. */
export function ConfirmButton({ question, detail, onConfirm, kind = "quiet", children }) {
  const [asking, setAsking] = useState(false);
  const close = () => setAsking(false);
  return (
    <>
      <Button kind={kind} onClick={() => setAsking(true)}>
        {children}
      </Button>
      {asking && (
        <Dialog small title={question} onClose={close}>
          {detail && <p class="muted">{detail}</p>}
          <div class="actions">
            <Button kind="quiet" onClick={close}>
              Cancel
            </Button>
            <Button kind="primary" onClick={() => onConfirm().finally(close)}>
              {children}
            </Button>
          </div>
        </Dialog>
      )}
    </>
  );
}

/** A component whose code is fetched when it is first drawn. `load` imports its module. */
export function lazy(load, name) {
  let Body;
  return (props) => {
    const [, redraw] = useState();
    const link = useLink();
    useLayoutEffect(() => {
      const loaded = (module) => {
        Body = module[name];
        redraw({});
      };
      const failed = () =>
        link.emit("toast", { cause: "That did not load.", remedy: "Reload the page." });
      if (!Body) load().then(loaded, failed);
    }, [link]);
    return Body && <Body {...props} />;
  };
}

/** Shows the element of a child component. */
export function Slot({ el, ...rest }) {
  const host = useRef();
  const { view } = useLink();
  useLayoutEffect(() => {
    if (!el || el.parentNode === host.current) return;
    host.current.replaceChildren(el);
    view.render_children(); // Panel does this by itself only for children of the first render
  });
  return <div ref={host} {...rest} />;
}
