FROM node:22-bookworm-slim

RUN apt-get update \
    && apt-get install -y --no-install-recommends \
        ca-certificates git nats-server openssh-client procps python3 python3-venv ripgrep tini \
    && rm -rf /var/lib/apt/lists/*

ARG AGENTS="@anthropic-ai/claude-code @openai/codex @google/gemini-cli opencode-ai @earendil-works/pi-coding-agent"
RUN npm install --global ${AGENTS} && npm cache clean --force

COPY . /source
RUN python3 -m venv /opt/iwf \
    && /opt/iwf/bin/pip install --no-cache-dir -c /source/constraints.txt /source \
    && ln -s /opt/iwf/bin/iwf /usr/local/bin/iwf \
    && rm -rf /source

# Give it the id of whoever owns your repositories, or git will not touch them.
ARG UID=1000
RUN userdel --remove node && useradd --uid "${UID}" --create-home --home-dir /data --shell /bin/bash iwf
USER iwf
WORKDIR /data

# The volume is the user's whole home, so the agents' logins and conversations last too.
VOLUME /data
ENV IWF_HOST=0.0.0.0 IWF_PORT=9000 LANG=C.UTF-8
EXPOSE 9000

# Docker keeps a check's output, and that of iwf status holds the token.
HEALTHCHECK --interval=30s --timeout=15s --start-period=30s \
    CMD ["sh", "-c", "iwf status >/dev/null && iwf config show >/dev/null"]

# Agents are detached from the server, so something else must reap them.
ENTRYPOINT ["tini", "--"]
CMD ["iwf", "serve", "--no-open"]
