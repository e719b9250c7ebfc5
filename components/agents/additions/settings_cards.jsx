import { useLink } from "../../kit/mount.jsx";
import { Field, money } from "../../kit/parts.jsx";
import { useQuery } from "../../kit/query.js";
import { ENFORCERS } from "../../task_form/fields.jsx";

export default function Budget() {
  const link = useLink();
  const { data } = useQuery("limits.show", {}, "limits");
  if (!data) return null;
  return (
    <section class="card stack" aria-label="Limits">
      <h2>Limits</h2>
      <Field label="Daily budget for all tasks, US$">
        <div class="row wrap">
          <input
            class="input short"
            type="number"
            min="0"
            step="any"
            placeholder="No limit"
            key={data.daily_budget}
            defaultValue={data.daily_budget ?? ""}
            onChange={({ target }) => link.attempt("limits.set", { daily_budget: +target.value })}
          />
          <span class="muted">{money(data.spent_today)} in known costs today</span>
        </div>
      </Field>
      <p class="muted">
        {ENFORCERS[data.enforced_by]} {data.sandbox_problem ?? "The sandbox is available."}
      </p>
    </section>
  );
}
