<?php

namespace App;

use Illuminate\Bus\Queueable;
use Illuminate\Contracts\Queue\Job;
use Illuminate\Contracts\Queue\ShouldQueue;
use Illuminate\Database\Eloquent\ModelNotFoundException;
use Illuminate\Queue\InteractsWithQueue;
use Illuminate\Queue\Middleware\Skip;
use Illuminate\Queue\Middleware\ThrottlesExceptions;
use LogicException;

/** A job whose every attempt takes the same steps, such as "release throw". */
final class EndingJob implements ShouldQueue
{
    use InteractsWithQueue;
    use Queueable;

    public int $backoff = 3600;

    public bool $deleteWhenMissingModels;

    public function __construct(private string $steps, public int $tries = 1)
    {
        $this->deleteWhenMissingModels = $steps === 'missing-quietly';
    }

    public function __wakeup(): void
    {
        if (str_starts_with($this->steps, 'missing')) {
            throw (new ModelNotFoundException())->setModel('Order');
        }
    }

    public function middleware(): array
    {
        return match (strtok($this->steps, ' ')) {
            'skipped' => [Skip::when(true)],
            'limited' => [fn (self $job) => $job->release(3600)],
            'throttled' => [(new ThrottlesExceptions())->backoff(60)],
            'discarded' => [(new ThrottlesExceptions())->deleteWhen(ScriptedFailure::class)],
            default => [],
        };
    }

    public function handle(): void
    {
        foreach (explode(' ', $this->steps) as $step) {
            match ($step) {
                'return', 'throttled', 'discarded' => null,
                'throw' => $this->signIn('hunter2'),
                'throw-much' => $this->recurse(200),
                'fail' => $this->fail('no stock'),
                'fail-silently' => $this->fail(),
                'release' => $this->release(3600),
                'delete' => $this->delete(),
                'bury' => $this->job->bury(),
                'time-out' => posix_kill(getmypid(), SIGALRM),
                'push' => app('queue')->pushRaw('{}', 'elsewhere'),
            };
        }
    }

    private function signIn(string $password): void
    {
        throw new ScriptedFailure("100% wrong\r\ndelete 1");
    }

    private function recurse(int $depth): void
    {
        $depth > 0
            ? $this->recurse($depth - 1)
            : throw new ScriptedFailure("\xff\0".str_repeat('€', 9000), previous: new LogicException('the cause'));
    }
}

/** What Queue::push takes by its name. */
final class NamedHandler
{
    public function fire(Job $job): void
    {
        $job->delete();
    }
}
