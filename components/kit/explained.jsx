/** An error's first line is a sentence. The lines after it are what a program printed. */
export function Explained({ cause, remedy }) {
  const [sentence, ...printed] = cause.trim().replace(/\n+/, "\n").split("\n");
  return (
    <>
      <span class="cause">{sentence}</span>
      {printed.length > 0 && (
        // biome-ignore lint/a11y/noNoninteractiveTabindex: it scrolls
        <pre class="quoted" tabIndex={0}>
          {printed.join("\n")}
        </pre>
      )}
      {remedy && (printed.length ? remedy : ` ${remedy}`)}
    </>
  );
}
