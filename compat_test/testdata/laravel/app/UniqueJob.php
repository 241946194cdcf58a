<?php

namespace App;

use Illuminate\Contracts\Queue\ShouldBeUnique;

final class UniqueJob extends ScriptedJob implements ShouldBeUnique
{
}
