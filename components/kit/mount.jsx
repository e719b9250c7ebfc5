// Ties a Preact view to its Python component.

import { createContext, render } from "preact";
import { useContext, useEffect, useLayoutEffect, useRef, useState } from "preact/hooks";
import { Explained } from "./explained.jsx";
import kitCss from "./kit.css";
import theme from "./theme.css";

const CONFIRM_EVERY = 16;
const PAINT_MS = 100;
const TOAST_MS = 9000;

class Link {
  listeners = new Set();
  replies = new Map();

  constructor(model, view, el) {
    this.view = view;
    this.model = model;
    this.el = el;
    model.on("msg:custom", (text) => this.receive(JSON.parse(text)));
  }

  receive({ event, data, number, reply, error }) {
    if (event) {
      if (number % CONFIRM_EVERY === 0) this.model.send_msg({ confirm: number });
      this.emit(event, data);
    } else if (this.replies.has(reply)) {
      const [resolve, reject] = this.replies.get(reply);
      this.replies.delete(reply);
      error ? reject(error) : resolve(data);
    }
  }

  emit(event, data) {
    for (const listener of this.listeners) listener(event, data);
  }

  /** Run an @action of the Python component. Rejects with {cause, remedy}. */
  act(action, ...args) {
    const id = Math.random().toString(36).slice(2);
    // By way of JSON, because Bokeh refuses a message in which anything is undefined.
    this.model.send_msg({ id, action, args: JSON.parse(JSON.stringify(args)) });
    return new Promise((...settle) => this.replies.set(id, settle));
  }

  /** Run a declared operation, such as "task.start". */
  call(operation, fields = {}) {
    return this.act("call", operation, fields);
  }

  /** The same, but a refusal is shown and the result is then undefined. */
  attempt(operation, fields) {
    return this.call(operation, fields).catch((error) => this.emit("toast", error));
  }

  /** Ask the page, if there is one, to change parts of its address. */
  navigate(detail) {
    const options = { detail, bubbles: true, composed: true, cancelable: true };
    const unheard = this.el.dispatchEvent(new CustomEvent("iwf-navigate", options));
    if (unheard && detail.dialog) {
      const remedy = "Run iwf to open it, or use iwf.connect() from Python.";
      this.emit("toast", { cause: "That form is part of iwf's own page.", remedy });
    }
  }
}

const LinkContext = createContext();
export const useLink = () => useContext(LinkContext);

/** Call `listener(event, data)` for everything that Python pushes. */
export function useFeed(listener) {
  const link = useLink();
  const latest = useRef();
  latest.current = listener;
  useLayoutEffect(() => {
    const relay = (event, data) => latest.current(event, data);
    link.listeners.add(relay);
    return () => link.listeners.delete(relay);
  }, [link]);
}

/** The last data pushed under each event's name. `failed` lasts until the next push. */
export function usePushed() {
  const [pushed, setPushed] = useState({});
  useFeed((event, data) => {
    if (event !== "toast") setPushed((old) => ({ ...old, failed: null, [event]: data }));
  });
  return pushed;
}

/** The value of one of the Python component's parameters. */
export function useParam(name) {
  const { model } = useLink();
  const [, redraw] = useState();
  useLayoutEffect(() => {
    const changed = () => redraw({});
    model.on(name, changed);
    return () => model.off(name, changed);
  }, [model, name]);
  return model[name];
}

function Toast() {
  const [toast, setToast] = useState();
  useFeed((event, data) => event === "toast" && setToast(data));
  useEffect(() => {
    const timer = setTimeout(setToast, TOAST_MS);
    return () => clearTimeout(timer);
  }, [toast]);
  return (
    toast && (
      <div class="toast" role="alert">
        <div>
          <Explained {...toast} />
        </div>
        <button type="button" class="button quiet" onClick={() => setToast()}>
          Close
        </button>
      </div>
    )
  );
}

function suitBokeh(view) {
  // Bokeh takes a model that came in a patch for one made here, and would send all of it back.
  view.model.document?._new_models.clear();
  // It would also lay out a child that no Slot has drawn yet, which a plot does not survive.
  Object.defineProperty(view, "layoutable_views", {
    configurable: true,
    get: () => view.child_views.filter((child) => view._child_rendered.has(child)),
  });
}

/** JupyterLab has a theme of its own, and would take what is typed here for its shortcuts. */
function suitJupyter(el) {
  const { jpThemeLight } = document.body.dataset;
  if (!jpThemeLight) return;
  el.style.colorScheme = jpThemeLight === "true" ? "light" : "dark";
  el.addEventListener("focusin", () => {
    document.activeElement.dataset.lmSuppressShortcuts = "true";
  });
}

/** Views that came with their data are drawn first. A hidden page has no frames, hence the timer. */
let firstPaint;
const afterPaint = () =>
  new Promise((resolve) => {
    requestAnimationFrame(() => setTimeout(resolve));
    setTimeout(resolve, PAINT_MS);
  });

/** `load` gives a module with the view as its default export, and its `css`. */
export function mount(load) {
  return {
    async render({ model, view, el }) {
      suitBokeh(view);
      if (model.head_start.length) firstPaint = afterPaint();
      else await firstPaint;
      const { default: View, css } = await load();
      const link = new Link(model, view, el);
      el.classList.add("root");
      suitJupyter(el);
      render(
        <LinkContext.Provider value={link}>
          <style>{theme + kitCss + css}</style>
          <View />
          <Toast />
        </LinkContext.Provider>,
        el,
      );
      model.on("remove", () => render(null, el));
      const early = model.head_start.splice(0);
      model.send_msg({ hello: early.length });
      for (const text of early) {
        link.receive(JSON.parse(text));
        await null; // Preact draws in between, as it does between two messages.
      }
    },
  };
}
