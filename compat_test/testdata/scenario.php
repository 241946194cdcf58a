<?php
// Assertions and the command line of the PHP scenario scripts.

// A notice from a client means that it misread a reply.
set_error_handler(
    fn (int $level, string $message, string $file, int $line) => throw new ErrorException($message, 0, $level, $file, $line),
    E_ALL & ~E_DEPRECATED,
);

function same(mixed $got, mixed $want): void
{
    if ($got !== $want) {
        throw new AssertionError('got '.var_export($got, true).', want '.var_export($want, true));
    }
}

/** Requires some of the values in a reply to a stats command. */
function has(ArrayAccess $stats, array $want): void
{
    foreach ($want as $key => $value) {
        same([$key => $stats[$key]], [$key => $value]);
    }
}

function throws(string $class, callable $call): void
{
    try {
        $call();
    } catch (Exception $exception) {
        same($exception::class, $class);

        return;
    }
    throw new AssertionError("got no exception, want $class");
}

/** Lists the scenarios, or calls the one named with the server's host and port. */
function main(array $scenarios): void
{
    global $argv;
    if (count($argv) === 1) {
        echo implode("\n", array_keys($scenarios)), "\n";

        return;
    }
    [$host, $port] = explode(':', $argv[1]);
    $scenarios[$argv[2]]($host, (int) $port);
    echo "passed\n";
}
