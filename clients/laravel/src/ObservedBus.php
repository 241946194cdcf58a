<?php

declare(strict_types=1);

namespace Beanpole\Laravel;

use Closure;
use Illuminate\Contracts\Bus\Dispatcher;
use Throwable;

/**
 * A bus that tells how a job's handle method ended. No event does: middleware may skip
 * that method or catch its exception, and the worker then sees a job that went well.
 */
final readonly class ObservedBus implements Dispatcher
{
    /** @param Closure(?Throwable): void $ended */
    public function __construct(private Dispatcher $bus, private Closure $ended)
    {
    }

    public function dispatchNow($command, $handler = null): mixed
    {
        try {
            $result = $this->bus->dispatchNow($command, $handler);
        } catch (Throwable $e) {
            ($this->ended)($e);
            throw $e;
        }
        ($this->ended)(null);

        return $result;
    }

    public function dispatch($command): mixed
    {
        return $this->bus->dispatch($command);
    }

    public function dispatchSync($command, $handler = null): mixed
    {
        return $this->bus->dispatchSync($command, $handler);
    }

    public function dispatchAfterResponse($command, $handler = null): void
    {
        $this->bus->dispatchAfterResponse($command, $handler);
    }

    public function chain($jobs = null): mixed
    {
        return $this->bus->chain($jobs);
    }

    public function hasCommandHandler($command): bool
    {
        return $this->bus->hasCommandHandler($command);
    }

    public function getCommandHandler($command): mixed
    {
        return $this->bus->getCommandHandler($command);
    }

    public function pipeThrough(array $pipes): self
    {
        $this->bus->pipeThrough($pipes);

        return $this;
    }

    public function map(array $map): self
    {
        $this->bus->map($map);

        return $this;
    }
}
