<?php

namespace App;

use Illuminate\Bus\Queueable;
use Illuminate\Contracts\Queue\ShouldQueue;
use Illuminate\Database\Eloquent\Model;
use Illuminate\Queue\InteractsWithQueue;
use Illuminate\Queue\SerializesModels;

final class Customer extends Model
{
    public static function withId(int $id): self
    {
        return (new self())->newFromBuilder(['id' => $id], 'sqlite');
    }
}

/** A job with a property of each visibility, and a model. */
final class Import implements ShouldQueue
{
    use InteractsWithQueue;
    use Queueable;
    use SerializesModels;

    public function __construct(
        public string $file,
        protected int $tenantId,
        private array $options,
        public Customer $customer,
    ) {
    }
}
