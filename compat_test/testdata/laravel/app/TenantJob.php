<?php

namespace App;

use Illuminate\Database\Eloquent\Model;
use Illuminate\Queue\SerializesModels;

final class Tenant extends Model
{
    public $incrementing = false;
    public $timestamps = false;
}

/** A ScriptedJob whose tenant's id is its name without the digits. */
final class TenantJob extends ScriptedJob
{
    use SerializesModels;

    private Tenant $tenant;

    public function __construct(string $name, string $steps = '')
    {
        parent::__construct($name, $steps);
        $this->tenant = Tenant::unguarded(fn () => Tenant::firstOrCreate(['id' => rtrim($name, '0..9')]));
    }
}
