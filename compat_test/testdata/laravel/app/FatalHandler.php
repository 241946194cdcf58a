<?php

namespace App;

use Illuminate\Contracts\Debug\ExceptionHandler;
use Illuminate\Queue\MaxAttemptsExceededException;
use Throwable;

/** A worker reports the driver's errors and carries on, which would hide them from a test. */
final class FatalHandler implements ExceptionHandler
{
    public function report(Throwable $e)
    {
        if ($this->shouldReport($e)) {
            fwrite(STDERR, "$e\n");
            if (!env('APP_CARRY_ON')) {
                exit(70);
            }
        }
    }

    public function shouldReport(Throwable $e)
    {
        return !$e instanceof ScriptedFailure && !$e instanceof MaxAttemptsExceededException;
    }

    public function render($request, Throwable $e)
    {
        throw $e;
    }

    public function renderForConsole($output, Throwable $e)
    {
        throw $e;
    }
}
