<?php

[$host, $port] = explode(':', $_SERVER['QUEUE_ADDRESS']);

return [
    'queue' => [
        'default' => 'beanstalkd',
        'connections' => [
            'beanstalkd' => eval('return ['.($_SERVER['QUEUE_CONFIG'] ?? '').'];') + [
                'driver' => 'beanstalkd',
                'host' => $host,
                'port' => (int) $port,
                'queue' => 'default',
                'retry_after' => (int) env('QUEUE_RETRY_AFTER', 90),
                'block_for' => (int) env('QUEUE_BLOCK_FOR', 0),
            ],
        ],
        'failed' => ['driver' => 'database', 'database' => 'sqlite', 'table' => 'failed_jobs'],
    ],
    'database' => [
        'default' => 'sqlite',
        'connections' => ['sqlite' => ['driver' => 'sqlite', 'database' => storage_path('database.sqlite')]],
    ],
    'cache' => ['default' => 'file', 'stores' => ['file' => ['driver' => 'file', 'path' => storage_path('cache')]]],
    'logging' => ['default' => 'errorlog', 'channels' => ['errorlog' => ['driver' => 'errorlog']]],
];
