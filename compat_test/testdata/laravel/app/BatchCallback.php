<?php

namespace App;

/** Records that a batch has called it, beside the attempts of ScriptedJob. */
final class BatchCallback
{
    public function __invoke(): void
    {
        file_put_contents(storage_path('record'), "batch ended\n", FILE_APPEND | LOCK_EX);
    }
}
