<?php

namespace App;

/** A ScriptedJob whose tenant is its name without the digits. */
final class TenantJob extends ScriptedJob
{
    private string $tenantId;

    public function __construct(string $name, string $steps = '')
    {
        parent::__construct($name, $steps);
        $this->tenantId = rtrim($name, '0..9');
    }
}
