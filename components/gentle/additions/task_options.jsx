import { useEffect } from "preact/hooks";
import { Select } from "../../kit/form.jsx";
import { Field, Problem } from "../../kit/parts.jsx";
import { useQuery } from "../../kit/query.js";

function Choice({ chosen, set }) {
  const { data, error } = useQuery("profile.list");
  if (!data) return <Problem error={error} />;
  const names = new Set([...Object.keys(data.profiles), chosen].filter(Boolean));
  return (
    <Field label="Profile">
      <Select
        options={[["", "Global routing"], ...names]}
        value={chosen ?? ""}
        onChange={({ target }) => set({ profile: target.value })}
      />
    </Field>
  );
}

export default function Profile({ values, extra, set }) {
  const gentle = values.runtime === "gentle-shell";
  const chosen = extra.profile ?? values.profile;
  useEffect(() => {
    if (chosen && !gentle) set({ profile: "" });
  }, [chosen, gentle, set]);
  return gentle && <Choice chosen={chosen} set={set} />;
}
