servers:
  weather:
    command: python server.py
    env: {WEATHER_KEY: "${WEATHER_KEY:-dummy-key}"}
