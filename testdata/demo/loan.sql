CREATE TABLE `loan` (
  `id` bigint NOT NULL AUTO_INCREMENT,
  `borrower` varchar(16) NOT NULL,
  `status` varchar(16) NOT NULL,
  `principal` decimal(18,2) NOT NULL COMMENT '放款本金',
  `outstanding` decimal(18,2) NOT NULL COMMENT '待还本金',
  `interest` decimal(18,2) NOT NULL COMMENT '应计利息',
  `remark` varchar(255) DEFAULT NULL,
  `create_time` datetime NOT NULL DEFAULT CURRENT_TIMESTAMP,
  `update_time` datetime NOT NULL DEFAULT CURRENT_TIMESTAMP ON UPDATE CURRENT_TIMESTAMP,
  PRIMARY KEY (`id`)
) ENGINE=InnoDB DEFAULT CHARSET=utf8mb4;
