import json

import pytest

from iwf.project.config import parse_config
from iwf.project.detect import as_yaml, detect


def package(*needs, **scripts):
    return json.dumps(
        {"name": "shop", "dependencies": dict.fromkeys(needs, "1"), "scripts": scripts}
    )


@pytest.mark.parametrize(
    ("files", "runtime", "framework", "commands", "setup"),
    [
        (
            {
                "wrangler.jsonc": "{}",
                "tsconfig.json": "{}",
                "pnpm-lock.yaml": "",
                "package.json": package("hono", "typescript", test="vitest run", lint="eslint ."),
            },
            "cloudflare-workers",
            "hono",
            ("npx tsc --noEmit", "pnpm run lint", "pnpm run test"),
            "pnpm install --frozen-lockfile",
        ),
        (
            {"package.json": "\ufeff" + package("express", test="echo 'no test specified'")},
            "node",
            "express",
            ("", "", ""),
            "npm install --no-package-lock",
        ),
        (
            {"package.json": package("next", "express", typecheck="tsc"), "package-lock.json": ""},
            "node",
            "nextjs",
            ("npm run typecheck", "", ""),
            "npm ci",
        ),
        (
            {"deno.jsonc": '// x\n{"tasks": {"test": "x"}, "imports": {"f": "jsr:@fresh/core"}}'},
            "deno",
            "fresh",
            ("deno check .", "deno lint", "deno task test"),
            "",
        ),
        (
            {
                "pyproject.toml": '[project]\ndependencies = ["FastAPI", "pytest", "ruff", "mypy"]',
                "uv.lock": "",
                "package.json": package("tailwindcss"),
            },
            "python",
            "fastapi",
            ("uv run mypy .", "uv run ruff check", "uv run pytest"),
            "uv sync",
        ),
        ({"package.json": "{ broken", "pyproject.toml": "= broken"}, "python", "", ("",) * 3, ""),
        ({"main.go": ""}, "", "", ("", "", ""), ""),
    ],
)
def test_the_stack_is_detected(tmp_path, files, runtime, framework, commands, setup):
    for name, text in files.items():
        (tmp_path / name).write_text(text)
    config, found_setup = detect(tmp_path)
    quality = config.quality
    assert (config.stack.runtime, config.stack.framework) == (runtime, framework)
    assert (quality.typecheck_command, quality.lint_command, quality.test_command) == commands
    assert found_setup == setup
    assert parse_config(as_yaml(config)) == config
