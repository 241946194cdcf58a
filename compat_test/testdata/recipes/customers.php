<?php
// A job, a listener, a mailable and a notification, each of which carries a customer.

namespace App;

use Illuminate\Bus\Queueable;
use Illuminate\Contracts\Queue\ShouldQueue;
use Illuminate\Database\Eloquent\Model;
use Illuminate\Mail\Mailable;
use Illuminate\Notifications\Notification;
use Illuminate\Notifications\NotificationServiceProvider;
use Illuminate\Queue\SerializesModels;

final class Customer extends Model
{
    public $incrementing = false;

    /** The id keeps its type, as it does where one driver gives numbers and another strings. */
    public static function withId(int|string $id): self
    {
        return (new self())->newFromBuilder(['id' => $id], 'sqlite');
    }
}

final class Export implements ShouldQueue
{
    use Queueable;
    use SerializesModels;

    public string $format = 'csv';

    public function __construct(public Customer $customer, string $format = 'csv')
    {
        $this->format = $format;
    }
}

final class OrderPlaced
{
    use SerializesModels;

    public function __construct(public Customer $customer)
    {
    }
}

final class ReserveStock implements ShouldQueue
{
    public function handle(): void
    {
    }
}

final class UpdateLedger implements ShouldQueue
{
    public function handle(): void
    {
    }
}

final class Receipt extends Mailable
{
    use Queueable;
    use SerializesModels;

    public function __construct(public Customer $customer)
    {
    }
}

final class OrderShipped extends Notification implements ShouldQueue
{
    use Queueable;

    public function via(): array
    {
        return ['mail'];
    }
}

app()->register(NotificationServiceProvider::class);
app('events')->listen(OrderPlaced::class, ReserveStock::class);
app('events')->listen(OrderPlaced::class, UpdateLedger::class);

/** Queues five jobs, since the event has two listeners. */
function queueEachKind(Customer $customer): void
{
    dispatch(new Export($customer));
    event(new OrderPlaced($customer));
    (new Receipt($customer))->queue(app('queue'));
    \Illuminate\Support\Facades\Notification::send($customer, new OrderShipped());
}
