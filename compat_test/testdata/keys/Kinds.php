<?php
// One of each kind of thing that Laravel queues. Those that run add a line to the record.

namespace App;

use Illuminate\Bus\Queueable;
use Illuminate\Contracts\Queue\ShouldBeEncrypted;
use Illuminate\Contracts\Queue\ShouldBeUnique;
use Illuminate\Contracts\Queue\ShouldQueue;
use Illuminate\Mail\Mailable;
use Illuminate\Notifications\Notification;
use Illuminate\Queue\Attributes\DebounceFor;

function record(string $event): void
{
    file_put_contents(storage_path('record'), "$event\n", FILE_APPEND | LOCK_EX);
}

class Report implements ShouldQueue
{
    use Queueable;

    public function __construct(public int|string $customerId, public string $note = '')
    {
    }

    public function handle(): void
    {
        record("report $this->customerId$this->note");
    }
}

final class RenamedReport extends Report
{
    public function displayName(): string
    {
        return 'Monthly figures';
    }
}

final class SecretReport extends Report implements ShouldBeEncrypted
{
}

final class UrgentReport extends Report
{
    public function retryUntil(): \DateTimeInterface
    {
        return now()->addMinute();
    }
}

final class LockedReport extends Report implements ShouldBeUnique
{
    public int $uniqueFor = 60;

    public function uniqueId(): string
    {
        return $this->note;
    }
}

#[DebounceFor(0)]
final class DebouncedReport extends Report
{
}

final class OrderPaid
{
    public function __construct(public int|string $customerId)
    {
    }
}

class SendReceipt implements ShouldQueue
{
    public function handle(OrderPaid $event): void
    {
        record(class_basename($this));
    }

    public function audit(OrderPaid $event): void
    {
        record('audit');
    }
}

final class ShipOrder extends SendReceipt
{
}

final class ReceiptMail extends Mailable
{
    public function __construct(public int|string $customerId)
    {
    }
}

final class PaidNotification extends Notification implements ShouldQueue
{
    use Queueable;

    public function __construct(public int|string $customerId)
    {
    }

    public function via(): array
    {
        return ['mail', 'database'];
    }
}

function notify(Notification $notification): void
{
    (new \Illuminate\Notifications\ChannelManager(app()))->send([new \stdClass()], $notification);
}
