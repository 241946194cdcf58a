<?php

namespace App;

use Illuminate\Console\Command;
use Illuminate\Support\Facades\Queue;

final class PushCommand extends Command
{
    protected $signature = 'push
        {jobs* : Each as NAME or NAME:STEP,STEP,... (see ScriptedJob)}
        {--queue= : The tube}
        {--delay= : Seconds to wait, through Queue::later}
        {--bulk : Push through Queue::bulk}';

    public function handle(): void
    {
        $jobs = array_map(fn (string $script) => new ScriptedJob(...explode(':', $script, 2)), $this->argument('jobs'));
        if ($this->option('bulk')) {
            Queue::bulk($jobs, '', $this->option('queue'));

            return;
        }
        foreach ($jobs as $job) {
            dispatch($job)->onQueue($this->option('queue'))->delay($this->option('delay'));
        }
    }
}
