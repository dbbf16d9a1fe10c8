CREATE DATABASE shop
USE shop
CREATE TABLE nested (id int, tags array<string>, place struct<city:string,zip:int>, scores map<string,int>, stops array<struct<name:string,price:decimal(9,2)>>, paid boolean COMMENT 'Whether it is paid') STORED BY 'carbondata'
INSERT INTO nested SELECT 1, array('a','b'), named_struct('city','Oslo','zip',150), map('x',7), array(named_struct('name','n','price',cast(1.25 AS decimal(9,2)))), true
CREATE TABLE parted (id int, total decimal(12,2)) PARTITIONED BY (day date, zone string) STORED BY 'carbondata'
INSERT INTO parted VALUES (1, 1.5, date'2026-01-01', 'east'), (2, 2.5, date'2026-01-01', 'a b/c:d'), (3, 3.5, date'2026-01-02', null), (4, 4.5, date'2026-01-02', 'gone')
INSERT INTO parted VALUES (5, 5.5, date'2026-01-01', 'east'), (6, 6.5, date'2026-01-01', 'east')
ALTER TABLE parted DROP PARTITION (day='2026-01-02', zone='gone')
DELETE FROM parted WHERE id = 6
CREATE TABLE sales (country string, amount int) STORED BY 'carbondata' TBLPROPERTIES ('dictionary_include'='country')
CREATE DATAMAP totals ON TABLE sales USING 'preaggregate' AS SELECT country, sum(amount) FROM sales GROUP BY country
INSERT INTO sales VALUES ('NO', 1), ('NO', 2), ('SE', 4)
CREATE TABLE changed (id int, old string, name string) STORED BY 'carbondata'
INSERT INTO changed VALUES (1, 'x', 'one'), (2, 'x', 'two')
INSERT INTO changed VALUES (3, 'x', 'three'), (4, 'x', 'four')
ALTER TABLE changed COMPACT 'major'
ALTER TABLE changed DROP COLUMNS (old)
ALTER TABLE changed ADD COLUMNS (note string)
INSERT INTO changed VALUES (5, 'five', 'new'), (6, 'six', 'new')
DELETE FROM changed WHERE id = 1
UPDATE changed SET (name) = ('TWO') WHERE id = 2
DELETE FROM changed WHERE id = 5
CREATE TABLE flat (name string) STORED BY 'carbondata' TBLPROPERTIES ('flat_folder'='true')
INSERT INTO flat VALUES ('a'), ('b')
CREATE TABLE unloaded (name string) STORED BY 'carbondata'
