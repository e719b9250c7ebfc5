# iwf on a NATS cluster of three, with one runner. See docs/scale.md.
x-nats: &nats
  image: nats:2
  restart: unless-stopped
  command:
    - --config=/etc/nats/cluster.conf
  configs:
    - source: cluster
      target: /etc/nats/cluster.conf
  networks: [engine]

services:
  nats1:
    <<: *nats
    environment: { NODE: nats1 }
    volumes: [nats1:/data]
  nats2:
    <<: *nats
    environment: { NODE: nats2 }
    volumes: [nats2:/data]
  nats3:
    <<: *nats
    environment: { NODE: nats3 }
    volumes: [nats3:/data]

  iwf:
    extends: { file: ../../compose.yaml, service: iwf }
    environment:
      IWF_ALLOWED_HOSTS: iwf
      IWF_NATS_URL: nats://iwf:${NATS_PASSWORD}@nats1,nats://nats2,nats://nats3
      IWF_NATS_REPLICAS: "3"
    networks: [default, engine]

  # It is not on the engine's network: a runner reaches only iwf's port.
  runner:
    build: ../..
    profiles: [runner]
    restart: unless-stopped
    command: [iwf, runner, start, --server, "http://iwf:9000", --name, box, --max-jobs, "4"]
    environment:
      IWF_RUNNER_TOKEN: ${IWF_RUNNER_TOKEN:-}
    healthcheck: { disable: true }
    volumes: [runner:/data]

configs:
  cluster:
    content: |
      server_name: $$NODE
      jetstream { store_dir: /data }
      authorization { user: iwf, password: "${NATS_PASSWORD:?Set NATS_PASSWORD to letters and digits}" }
      cluster {
        name: iwf
        listen: 0.0.0.0:6222
        routes: ["nats://nats1:6222", "nats://nats2:6222", "nats://nats3:6222"]
      }

networks:
  engine: { internal: true }

volumes:
  data:
  runner:
  nats1:
  nats2:
  nats3:
