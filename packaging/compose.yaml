# beanpole, and a worker for a Laravel application that has pda/pheanstalk installed:
#   LARAVEL_APP=/path/to/app docker compose -f packaging/compose.yaml up --build
name: beanpole

services:
  beanpole:
    build: ..
    environment:
      BEANPOLE_SHUTDOWN_GRACE: 30s
    stop_grace_period: 40s # longer than that
    mem_limit: 1g # the server bounds its memory to fit
    ports:
      - 127.0.0.1:11300:11300 # for producers on the host
    volumes:
      - jobs:/data
    read_only: true
    tmpfs: [/tmp] # where beanpole load keeps its input
    cap_drop: [ALL]
    security_opt: ["no-new-privileges:true"]
    restart: unless-stopped

  worker:
    build:
      # Without pcntl, Laravel neither times a job out nor finishes it on SIGTERM.
      dockerfile_inline: |
        FROM php:8.4-cli
        RUN docker-php-ext-install pcntl
    command: ["php", "artisan", "queue:work", "beanstalkd", "--tries=3"]
    user: ${LARAVEL_USER:-1000:1000} # whoever may write to the application's storage/
    working_dir: /app
    volumes:
      - ${LARAVEL_APP:?set it to the absolute path of a Laravel application}:/app
    environment:
      QUEUE_CONNECTION: beanstalkd
      BEANSTALKD_QUEUE_HOST: beanpole
    depends_on:
      beanpole:
        condition: service_healthy
    stop_grace_period: 90s # longer than a job may run
    restart: unless-stopped

volumes:
  jobs:
