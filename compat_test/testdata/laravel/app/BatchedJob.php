<?php

namespace App;

use Illuminate\Bus\Batchable;

final class BatchedJob extends ScriptedJob
{
    use Batchable;
}
