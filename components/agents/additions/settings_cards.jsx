import { useLink } from "../../kit/mount.jsx";
import { Card, money } from "../../kit/parts.jsx";
import { useQuery } from "../../kit/query.js";

export default function Budget() {
  const link = useLink();
  const { data } = useQuery("limits.show", {}, "limits");
  if (!data) return null;
  return (
    <Card
      title="Daily budget"
      about={`In US dollars, for all tasks. Known costs today are ${money(data.spent_today)}.`}
      action={
        <input
          class="input short"
          aria-label="Daily budget for all tasks, US$"
          type="number"
          min="0"
          step="any"
          placeholder="No limit"
          key={data.daily_budget}
          defaultValue={data.daily_budget ?? ""}
          onChange={({ target }) => link.attempt("limits.set", { daily_budget: +target.value })}
        />
      }
    />
  );
}
