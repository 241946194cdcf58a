<?php

require 'Psr/Container/autoload.php';
require 'Symfony/Component/EventDispatcher/autoload.php';
require 'Symfony/Component/Messenger/Bridge/Beanstalkd/autoload.php';
