'use strict';

module.exports = require('../build/shmbus.node');
