FROM --platform=$BUILDPLATFORM golang:1.26 AS build
WORKDIR /src
COPY go.mod go.sum ./
RUN go mod download
COPY . .
ARG TARGETOS TARGETARCH
RUN CGO_ENABLED=0 GOOS=$TARGETOS GOARCH=$TARGETARCH \
    go build -trimpath -ldflags='-s -w' -o /image/usr/bin/beanpole . \
 && install -d -m 1777 /image/tmp \
 && install -D -m 644 -t /image/etc/ssl/certs /etc/ssl/certs/ca-certificates.crt \
 && mkdir /data

FROM scratch
COPY --from=build /image /
COPY --from=build --chown=65532:65532 /data /data
USER 65532:65532
VOLUME /data
EXPOSE 11300
# Unlike a CMD, these stay when arguments are given. Docker kills a container 10 seconds
# after it has asked it to stop.
ENV BEANPOLE_BINLOG_DIR=/data BEANPOLE_SHUTDOWN_GRACE=8s
# The server answers only once it has replayed its log.
HEALTHCHECK --interval=10s --timeout=5s --start-period=5m CMD ["/usr/bin/beanpole", "stats"]
ENTRYPOINT ["/usr/bin/beanpole"]
