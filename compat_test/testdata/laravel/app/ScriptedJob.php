<?php

namespace App;

use Illuminate\Bus\Queueable;
use Illuminate\Contracts\Queue\ShouldQueue;
use Illuminate\Queue\InteractsWithQueue;
use RuntimeException;

final class ScriptedFailure extends RuntimeException
{
}

/**
 * A job that records each attempt as NAME#ATTEMPT, and its failure for good as
 * "NAME failed". Attempt N takes step N, and those past the last step succeed.
 * The steps are throw, release=SECONDS, delete, bury, hang, crash, work=MILLISECONDS,
 * and await=FILE, which succeeds once the storage directory has that file.
 */
class ScriptedJob implements ShouldQueue
{
    use InteractsWithQueue;
    use Queueable;

    public function __construct(protected string $name, protected string $steps = '')
    {
    }

    public function handle(): void
    {
        $attempt = $this->attempts();
        $this->record("$this->name#$attempt");
        $step = explode('=', explode(',', $this->steps)[$attempt - 1] ?? '');
        match ($step[0]) {
            '' => null,
            'throw' => throw new ScriptedFailure($this->name),
            'release' => $this->release((int) $step[1]),
            'delete' => $this->delete(),
            'bury' => $this->job->bury(),
            'hang' => sleep(60),
            'work' => usleep(1000 * (int) $step[1]),
            'await' => $this->await(storage_path($step[1])),
            'crash' => posix_kill(getmypid(), 9),
        };
    }

    public function failed(): void
    {
        $this->record("$this->name failed");
    }

    private function await(string $path): void
    {
        while (!file_exists($path)) {
            usleep(10_000);
        }
    }

    private function record(string $event): void
    {
        file_put_contents(storage_path('record'), "$event\n", FILE_APPEND | LOCK_EX);
    }
}
