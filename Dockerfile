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
# Unlike the flag, this stays when arguments replace CMD, and a node or a server without -b ignores it.
ENV BEANPOLE_BODY_CACHE=256MiB
# The server answers only once it has replayed its log.
HEALTHCHECK --interval=10s --timeout=5s --start-period=5m CMD ["/usr/bin/beanpole", "stats"]
ENTRYPOINT ["/usr/bin/beanpole"]
# Docker kills a container 10 seconds after it has asked it to stop.
CMD ["-b", "/data", "--shutdown-grace", "8s"]
