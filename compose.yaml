services:
  iwf:
    build:
      context: .
      args:
        UID: ${IWF_UID:-1000}
    restart: unless-stopped
    ports:
      - 127.0.0.1:9000:9000
    environment:
      IWF_PUBLIC_URL: ${IWF_PUBLIC_URL:-http://localhost:9000}
      IWF_PREVIEW_URL: ${IWF_PREVIEW_URL:-http://*.localhost:9000}
    volumes:
      - data:/data
      - ${IWF_REPOSITORIES:?Set IWF_REPOSITORIES to the folder that holds your repositories}:/repos

volumes:
  data:
