// Bundles components/*/view.jsx into assets/dist. With --check, only compares.
import { createHash } from "node:crypto";
import { existsSync, mkdirSync, readdirSync, readFileSync, rmSync, writeFileSync } from "node:fs";
import { basename, extname } from "node:path";
import { build } from "esbuild";

const DIST = "assets/dist";
// These load with the page. The others load when they are first shown.
const EAGER = new Set(["shell", "inbox", "board", "console", "diff"]);
// A notebook gets its script as text, which can import nothing, so these are also built as one file.
const IN_NOTEBOOKS = ["inbox", "board", "console", "diff", "overview"];
const COPIED = {
  "inter.woff2": "node_modules/@fontsource-variable/inter/files/inter-latin-wght-normal.woff2",
  "inter-licence.txt": "node_modules/@fontsource-variable/inter/LICENSE",
  "icon.svg": "assets/icons/icon.svg",
};

const folders = readdirSync("components").filter((f) => existsSync(`components/${f}/view.jsx`));
const className = (folder) => folder.replace(/(?:^|_)(.)/g, (_, letter) => letter.toUpperCase());
const entry = (views, eager) =>
  [
    'import { mount } from "./kit/mount.jsx";',
    ...views.filter((f) => eager.has(f)).map((f) => `import * as ${f}_ from "./${f}/view.jsx";`),
    "export default {",
    ...views.map((f) => {
      const load = eager.has(f) ? `${f}_` : `import("./${f}/view.jsx")`;
      return `${className(f)}: mount(() => ${load}),`;
    }),
    "};",
  ].join("\n");

// `import X from "additions:PLACE"` draws every components/*/additions/PLACE.jsx. A feature thus
// adds to another's view without either knowing the other.
const additions = {
  name: "additions",
  setup(bundler) {
    bundler.onResolve({ filter: /^additions:/ }, ({ path }) => ({ path, namespace: "additions" }));
    bundler.onLoad({ filter: /./, namespace: "additions" }, ({ path }) => {
      const place = path.slice("additions:".length);
      const files = readdirSync("components")
        .map((folder) => `./${folder}/additions/${place}.jsx`)
        .filter((file) => existsSync(`components/${file}`));
      const imports = files.map((file, n) => `import A${n} from "${file}";`).join("");
      const all = files.map((_, n) => `h(A${n}, props)`);
      const view = `export default (props) => h(Fragment, null, ${all});`;
      return {
        contents: `import { Fragment, h } from "preact";${imports}${view}`,
        resolveDir: "components",
      };
    });
  },
};

const cssAsText = {
  name: "css-as-text",
  setup(bundler) {
    bundler.onLoad({ filter: /\.css$/ }, async ({ path }) => {
      const { outputFiles } = await build({
        entryPoints: [path],
        bundle: true,
        minify: true,
        write: false,
      });
      return { contents: outputFiles[0].text, loader: "text" };
    });
  },
};

const bundled = (name, contents, splitting) =>
  build({
    stdin: { contents, resolveDir: "components" },
    bundle: true,
    splitting,
    minify: true,
    format: "esm",
    jsx: "automatic",
    jsxImportSource: "preact",
    entryNames: `${name}-[hash]`,
    chunkNames: "part-[hash]",
    preserveSymlinks: true,
    outdir: DIST,
    plugins: [additions, cssAsText],
    write: false,
  });
const builds = await Promise.all([
  bundled("main", entry(folders, EAGER), true),
  bundled("notebook", entry(IN_NOTEBOOKS, new Set(IN_NOTEBOOKS)), false),
]);
const outputFiles = builds.flatMap((result) => result.outputFiles);

const wanted = new Map(
  outputFiles.map((file) => [basename(file.path), Buffer.from(file.contents)]),
);
for (const [name, source] of Object.entries(COPIED)) {
  const content = readFileSync(source);
  const hash = createHash("sha256").update(content).digest("hex").slice(0, 8);
  wanted.set(`${basename(name, extname(name))}-${hash}${extname(name)}`, content);
}

if (process.argv.includes("--check")) {
  const present = readdirSync(DIST);
  const same = (name) => wanted.get(name)?.equals(readFileSync(`${DIST}/${name}`));
  if (present.length !== wanted.size || !present.every(same)) {
    console.error(`${DIST} does not match its source. Run: npm run build`);
    process.exit(1);
  }
} else {
  rmSync(DIST, { recursive: true, force: true });
  mkdirSync(DIST);
  for (const [name, content] of wanted) writeFileSync(`${DIST}/${name}`, content);
}
