SET sql_mode = '';
CREATE USER etl IDENTIFIED BY 'etl';
GRANT ALL ON *.* TO etl;
CREATE DATABASE bank CHARACTER SET utf8mb4;
USE bank;

CREATE TABLE loan (
  id          BIGINT        NOT NULL PRIMARY KEY,
  user_id     BIGINT        NOT NULL,
  principal   DECIMAL(18,2) NOT NULL COMMENT '本金',
  balance     DECIMAL(18,2) NOT NULL COMMENT '余额',
  interest    DECIMAL(20,8),
  status      VARCHAR(16)   NOT NULL DEFAULT 'open',
  memo        VARCHAR(200),
  create_time DATETIME      NOT NULL DEFAULT CURRENT_TIMESTAMP,
  update_time DATETIME      NOT NULL DEFAULT CURRENT_TIMESTAMP ON UPDATE CURRENT_TIMESTAMP,
  KEY by_user (user_id)
);

CREATE TABLE all_types (
  id          INT NOT NULL PRIMARY KEY,
  c_tinyint   TINYINT,
  c_flag      TINYINT(1),
  c_uint      INT UNSIGNED,
  c_bigint    BIGINT,
  c_ubigint   BIGINT UNSIGNED,
  c_dec38     DECIMAL(38,10),
  c_dec65     DECIMAL(65,30),
  c_float     FLOAT,
  c_double    DOUBLE,
  c_bit       BIT(1),
  c_bits      BIT(12),
  c_date      DATE,
  c_time      TIME,
  c_datetime  DATETIME,
  c_micros    DATETIME(6),
  c_timestamp TIMESTAMP(3) NULL,
  c_year      YEAR,
  c_enum      ENUM('new', 'paid', '逾期'),
  c_set       SET('a', 'b', 'c'),
  c_json      JSON,
  c_blob      BLOB,
  c_binary    VARBINARY(16),
  c_char      CHAR(8),
  c_text      TEXT,
  create_time DATETIME  NOT NULL DEFAULT CURRENT_TIMESTAMP,
  update_time TIMESTAMP NOT NULL DEFAULT CURRENT_TIMESTAMP ON UPDATE CURRENT_TIMESTAMP
);

-- Other traffic in the same log.
CREATE TABLE pulse (id INT NOT NULL PRIMARY KEY, note VARCHAR(32));
