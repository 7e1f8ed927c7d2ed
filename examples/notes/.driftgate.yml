servers:
  notes:
    command: node dist/server.js
    setup: npm run build
