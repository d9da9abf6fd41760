CREATE TABLE `loan` (
  `id` bigint NOT NULL,
  `user_id` bigint NOT NULL,
  `principal` decimal(18,2) NOT NULL COMMENT '本金',
  `balance` decimal(18,2) NOT NULL COMMENT '余额',
  `interest` decimal(20,8) DEFAULT NULL,
  `status` varchar(16) NOT NULL DEFAULT 'open',
  `memo` varchar(200) DEFAULT NULL,
  `create_time` datetime NOT NULL DEFAULT CURRENT_TIMESTAMP,
  `update_time` datetime NOT NULL DEFAULT CURRENT_TIMESTAMP ON UPDATE CURRENT_TIMESTAMP,
  PRIMARY KEY (`id`),
  KEY `by_user` (`user_id`)
) ENGINE=InnoDB DEFAULT CHARSET=utf8mb4 COLLATE=utf8mb4_0900_ai_ci
