<?php

declare(strict_types=1);

namespace Beanpole\Laravel;

/** How an attempt ended, in the words of report-job. */
enum Outcome: string
{
    case Succeeded = 'succeeded';
    case Failed = 'failed';
    case Retried = 'retried';
}
